#include "lib/base/agent_name.h"

#include <algorithm>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::inline base {
namespace {

bool can_start_name(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
}

bool can_be_in_name(char letter) {
  return can_start_name(letter) || letter == '_' || letter == '-';
}

}  // namespace

bool AgentName::is_valid(std::string_view text) {
  return !text.empty() && text.size() <= kMaxLength && can_start_name(text.front()) &&
         std::ranges::all_of(text, can_be_in_name);
}

AgentName::AgentName(std::string_view text) {
  if (!is_valid(text)) {
    throw Error("'" + std::string(text.substr(0, 80)) +
                    "' is not a valid name: use up to 25 lower-case letters, digits, '-' and '_', "
                    "starting with a letter or a digit",
                "the name " + derived_from(text).str(), ErrorKind::kInvalid);
  }
  name_ = text;
}

AgentName AgentName::derived_from(std::string_view text) {
  std::string name;
  for (const char letter : to_lower(text)) {
    if (name.size() == kMaxLength) break;
    if (name.empty() ? can_start_name(letter) : can_be_in_name(letter)) {
      name += letter;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  while (name.ends_with('-')) name.pop_back();
  return AgentName(name.empty() ? "project" : name);
}

AgentName AgentName::numbered(unsigned number) const {
  const std::string suffix = "-" + std::to_string(number);
  return AgentName(name_.substr(0, kMaxLength - suffix.size()) + suffix);
}

}  // namespace agentuser::inline base
