// Root's job in a tree: giving the agent's files to the owner, and taking its entries away.
#pragma once

#include "lib/protocol/warning_kinds.h"
#include "lib/tree/open_tree.h"
#include "lib/tree/walk.h"

namespace agentuser::root::keeper {

/// Needs root, and the agent frozen or stopped. Can be repeated after a kill. Returns the paths
/// that could not be changed.
WarningGroup hand_back(const TreeJob& job, const std::vector<tree::OpenTree>& trees,
                       tree::ProgressCounter& counter);

}  // namespace agentuser::root::keeper
