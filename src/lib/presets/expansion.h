// The "~", ${NAME} and ${NAME:-DEFAULT} of a preset.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace agentuser::presets {

struct Variables {
  std::string home;
  std::string agent_home;
  std::string project;
  /// The owner's variables, as variables.h has them recorded.
  std::map<std::string, std::string> recorded;

  /// For checking a preset without an owner.
  static const Variables& all_set();
};

/// Empty if the text uses a variable that is unset and has no default. Throws if it names one that
/// is never recorded, or leaves a brace open.
std::optional<std::string> expand(std::string_view text, const Variables& variables);

}  // namespace agentuser::presets
