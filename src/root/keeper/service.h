// The part of the keeper's service that stays root.
#pragma once

#include <string>

namespace agentuser::root::keeper {

/// Starts the keeper's other processes from a KeeperUnitFile, then mounts covers and stores the
/// state for them until they end. Returns the exit status.
int serve_sandbox(const std::string& unit_file);

}  // namespace agentuser::root::keeper
