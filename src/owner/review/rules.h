// Which changes may reach the owner's tree.
#pragma once

#include "owner/review/sides.h"

namespace agentuser::owner::review {

/// Holds what is protected. In a repository's directory it holds all but the data of commits, drops
/// deletions of objects, and lets refs and the index come across together or not at all.
void judge_changes(const ReviewSides& sides, std::vector<Change>& changes);

}  // namespace agentuser::owner::review
