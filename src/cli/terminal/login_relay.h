// The caller's end of a login: carries bytes, signals and job control between this process's stdin,
// stdout and stderr and a command in the sandbox.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace agentuser::cli::terminal {

/// Asks the agentuser-session at `socket` to run `command`, and returns its wait() status. Throws
/// if the login is refused or cut off. `on_paste` is called before Ctrl-V reaches the command.
int relay_login(int socket, const std::string& directory, const std::vector<std::string>& command,
                const std::function<void()>& on_paste = {});

/// Runs `command` with an empty stdin, and returns its stdout. Throws past `limit` bytes.
std::string capture_login(int socket, const std::vector<std::string>& command, std::size_t limit);

}  // namespace agentuser::cli::terminal
