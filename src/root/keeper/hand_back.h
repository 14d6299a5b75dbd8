// Root's job in a tree: giving the agent's files to the owner, and taking its entries away.
#pragma once

#include "lib/protocol/file_warnings.h"
#include "lib/tree/trees.h"

namespace agentuser::root::keeper {

enum class AgentEntries { kKeep, kRevoke };

/// Needs root, and the agent frozen or stopped. Can be repeated after a kill. What cannot be
/// changed becomes a note.
FileWarnings hand_back(const KeeperConfig& config, const tree::Trees& trees, AgentEntries entries,
                       tree::ProgressCounter& counter);

}  // namespace agentuser::root::keeper
