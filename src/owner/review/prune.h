#pragma once

#include <set>

#include "owner/review/sides.h"

namespace agentuser::owner::review {

/// Leaves only the changes at `kept` among the agent's, so that it sees the owner's version of
/// every other path. The sandbox is stopped.
void keep_only(const ReviewSides& sides, std::set<std::string> kept);

}  // namespace agentuser::owner::review
