// Finds the owner's ssh-agent and desktop as they are now, in the environment of the owner's
// running programs. So nothing has to be recorded, and a new login is found like the first.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace agentuser::owner::bridge {

using Variables = std::map<std::string, std::string>;

/// HOME and the like, the system's PATH, and the owner's session bus if they are logged in.
Variables login_variables();
/// SSH_AUTH_SOCK and the proxy's variables, as far as the owner has them.
Variables find_ways_out();
/// DISPLAY or WAYLAND_DISPLAY and what goes with them, or nothing. With `process`, only that
/// process's desktop counts.
Variables find_desktop(std::optional<pid_t> process = std::nullopt);

/// login_variables() with these on top, as a Command takes them.
std::vector<std::string> environment_with(Variables variables);

}  // namespace agentuser::owner::bridge
