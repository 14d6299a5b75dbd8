// The part of the keeper service that stays root.
#pragma once

#include <string>

namespace agentuser {

/// Starts the keeper's other processes, then mounts covers and stores findings for them until they
/// end. Returns the exit status.
int supervise(const std::string& request_path);

}  // namespace agentuser
