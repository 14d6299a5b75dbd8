// Which changes may reach the owner's tree.
#pragma once

#include "owner/review/sides.h"

namespace agentuser::owner::review {

/// Holds what is protected. In a repository's directory it holds all but the data of commits, drops
/// deletions of objects, and lets refs and the index come across together or not at all.
void judge_changes(const ReviewSides& sides, std::vector<Change>& changes);
/// Those of `paths` that may be protected, told by their names alone.
std::vector<std::string> protected_among(const ReviewSides& sides, std::vector<std::string> paths);

}  // namespace agentuser::owner::review
