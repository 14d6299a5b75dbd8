#pragma once

#include "owner/review/sides.h"

namespace agentuser::owner::review {

/// Every difference, with conflicts and unreadable entries held. A directory comes before what is
/// in it. It reads only what the agent touched, so the size of the project does not matter.
std::vector<Change> scan_changes(const ReviewSides& sides);

/// Holds what cannot be applied without a held change: the contents of a directory that will not be
/// made, and the removal of one that will not be empty.
void spread_holds(std::vector<Change>& changes);

}  // namespace agentuser::owner::review
