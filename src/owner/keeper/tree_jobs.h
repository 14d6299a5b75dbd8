// The two walks that `create`, `modify`, `sync` and `destroy` make as the owner.
#pragma once

#include "lib/tree/trees.h"

namespace agentuser::owner::keeper {

/// Finds what has to be covered, and judges git's control files.
ScanResult scan_trees(const KeeperStart& start, const tree::Trees& trees);

/// Adds and repairs the agent's ACL entries, and returns the keeper's state with what could not be
/// shared.
Opaque grant_trees(const KeeperStart& start, const tree::Trees& trees);
/// Brings the history up to date, unless a keeper is doing so. Returns the job's state, with what
/// the history lacks. A failure is reported there, since the agent works without a history too.
Opaque record_trees(const KeeperStart& start, const tree::Trees& trees);

}  // namespace agentuser::owner::keeper
