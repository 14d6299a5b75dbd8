// Values as text for people and for git.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace agentuser::inline base {

/// "512 B", "1.5 GiB".
std::string format_bytes(std::uint64_t bytes);

/// A value or a subsection's name, for one of git's configuration files.
std::string git_config_quote(std::string_view text);

}  // namespace agentuser::inline base
