#include "lib/presets/expansion.h"

#include <algorithm>
#include <utility>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/presets/variables.h"

namespace agentuser::presets {
namespace {

constexpr std::size_t kMaxExpansionBytes = 4096;

std::optional<std::string> value_of(const std::string& name, const Variables& variables) {
  if (name == "agent_home") return variables.agent_home;
  if (name == "project") return variables.project;
  if (std::ranges::find(kLocatingVariables, name) == kLocatingVariables.end()) {
    std::vector<std::string> known(kLocatingVariables.begin(), kLocatingVariables.end());
    known.insert(known.end(), {"agent_home", "project"});
    throw Error("unknown variable ${" + name + "}", "${" + nearest(name, known) + "}");
  }
  const auto found = variables.recorded.find(name);
  if (found != variables.recorded.end() && !found->second.empty()) return found->second;
  if (name == "XDG_CONFIG_HOME") return variables.home + "/.config";
  if (name == "XDG_CACHE_HOME") return variables.home + "/.cache";
  if (name == "XDG_DATA_HOME") return variables.home + "/.local/share";
  return std::nullopt;
}

std::size_t closing_brace(std::string_view text) {
  int depth = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '{') ++depth;
    if (text[index] == '}' && --depth == 0) return index;
  }
  throw Error("a ${ is never closed");
}

}  // namespace

const Variables& Variables::all_set() {
  static const Variables kAllSet = [] {
    Variables variables{.home = "/", .agent_home = "/", .project = "/"};
    for (const char* name : kLocatingVariables) variables.recorded[name] = "/";
    return variables;
  }();
  return kAllSet;
}

std::optional<std::string> expand(std::string_view text, const Variables& variables) {
  if (text.size() > kMaxExpansionBytes) throw Error("a value is longer than 4096 bytes");
  std::string result;
  if (text == "~" || text.starts_with("~/")) {
    result = variables.home;
    text.remove_prefix(1);
  }
  for (std::size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
    result += text.substr(0, start);
    const bool is_literal = start > 0 && text[start - 1] == '$';
    text.remove_prefix(start + (is_literal ? 1 : 0));
    if (is_literal) continue;
    const std::size_t end = closing_brace(text);
    const std::string_view inner = text.substr(2, end - 2);
    const std::size_t separator = inner.find(":-");
    auto value = value_of(std::string(inner.substr(0, separator)), variables);
    if (separator != std::string_view::npos) {
      // Expanded even when it is not needed, so that a mistake in it is always found.
      auto fallback = expand(inner.substr(separator + 2), variables);
      if (!value) value = std::move(fallback);
    }
    if (!value) return std::nullopt;
    result += *value;
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

}  // namespace agentuser::presets
