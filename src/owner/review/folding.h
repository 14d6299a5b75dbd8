// Sums up the changes in each directory that git ignores, such as node_modules.
#pragma once

#include <map>

#include "owner/review/sides.h"

namespace agentuser::owner::review {

/// Takes those changes out of `changes`, and returns how many each directory had. The agent's own
/// ignore files count only for a directory that it made, so that it cannot fold the owner's away.
std::map<std::string, std::size_t> fold_ignored(const ReviewSides& sides,
                                                std::vector<Change>& changes);

}  // namespace agentuser::owner::review
