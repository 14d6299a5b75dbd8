// Other programs' settings files, which are carried into an agent's home.
#pragma once

#include "lib/protocol/json.h"

namespace agentuser::settings {

/// ~/.claude.json grows with use.
inline constexpr std::size_t kMaxToolSettingsBytes = 16U << 20U;
inline constexpr std::ptrdiff_t kMaxToolSettingsValues = 500'000;

/// Reads TOML if `file_name` says so, and otherwise JSON, with a byte order mark, comments and
/// trailing commas allowed. Throws Error (kInvalid) unless the result is an object.
Json parse_tool_settings(std::string_view text, const std::string& file_name);
/// The text for a file of that name. YAML gets JSON, which is valid there too.
std::string format_tool_settings(const Json& settings, const std::string& file_name);

}  // namespace agentuser::settings
