// The keeper of a running sandbox: it watches the trees, keeps the covers in place, judges new
// control files and repairs access.
#pragma once

#include "lib/tree/trees.h"

namespace agentuser::owner::keeper {

/// Returns when the sandbox has ended.
void keep_sandbox(const tree::Trees& trees, KeeperStart start);

}  // namespace agentuser::owner::keeper
