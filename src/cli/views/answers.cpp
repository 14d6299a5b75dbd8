#include "cli/views/answers.h"

#include <nlohmann/json.hpp>

namespace agentuser::cli::views {

const Json& member_of(const Json& object, std::string_view key) {
  static const Json none;
  const auto found = object.find(std::string(key));
  return found == object.end() ? none : *found;
}

std::string text_at(const Json& object, const std::string& key) {
  const Json& value = member_of(object, key);
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::vector<std::string> strings_at(const Json& object, const std::string& key) {
  const Json& list = member_of(object, key);
  return list.is_array() ? list.get<std::vector<std::string>>() : std::vector<std::string>{};
}

}  // namespace agentuser::cli::views
