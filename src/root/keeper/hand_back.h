// Root's job in a tree: giving the agent's files to the owner, and taking its entries away.
#pragma once

#include "lib/protocol/warning_kinds.h"
#include "lib/tree/open_tree.h"
#include "lib/tree/walk.h"

namespace agentuser::root::keeper {

struct HandBackOutcome {
  /// The paths that could not be changed.
  WarningGroup failures{WarningKind::kNotReturned};
  /// As in HandBackResult.
  std::optional<std::string> unfinished;
};

/// Needs root, and the agent frozen or stopped. Can be repeated after a kill.
HandBackOutcome hand_back(const TreeJob& job, const std::vector<tree::OpenTree>& trees,
                          tree::ProgressCounter& counter);

}  // namespace agentuser::root::keeper
