// Starting the command of `agentuser run`, and its job control.
#pragma once

#include <string>

namespace agentuser::inside::supervisor {

/// Reads the caller's request from `socket`, starts `shell --exec DIRECTORY COMMAND...` on a new
/// terminal or new pipes, and does its job control until it ends. The calling process becomes the
/// leader of a new session, so it must not lead a process group.
void serve_login(int socket, const std::string& shell);

}  // namespace agentuser::inside::supervisor
