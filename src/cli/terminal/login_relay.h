// The caller's end of a login: carries bytes, signals and job control between this process's stdin,
// stdout and stderr and a command in the sandbox.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace agentuser::cli::terminal {

struct RelayHooks {
  /// Called before Ctrl-V reaches the command.
  std::function<void()> on_paste;
  /// Called once, if the login lasts longer than a moment.
  std::function<void()> on_lasting;
};

/// Asks the agentuser-session at `socket` to run `command`, and returns its wait() status. Throws
/// if the login is refused or cut off.
int relay_login(int socket, const std::string& directory, const std::vector<std::string>& command,
                const RelayHooks& hooks = {});

/// Runs `command` with an empty stdin, and returns its stdout. Throws past `limit` bytes.
std::string capture_login(int socket, const std::vector<std::string>& command, std::size_t limit);

}  // namespace agentuser::cli::terminal
