// Which directories may be shared.
#pragma once

#include "lib/protocol/keeper.h"

namespace agentuser::owner::keeper {

/// Call it as the owner. Throws if a path may not be shared, and changes nothing.
TreeChoice choose_trees(const TreeRequest& request);

}  // namespace agentuser::owner::keeper
