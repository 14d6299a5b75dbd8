#pragma once

#include <set>

#include "owner/review/sides.h"

namespace agentuser::owner::review {

/// Writes the changes that are not held into the project, each file whole or not at all, and waits
/// for the disk. One whose target has changed since the scan becomes a conflict instead.
void apply_changes(const ReviewSides& sides, std::vector<Change>& changes);

/// Ends what apply_changes() began: drops the agent's copies, apart from those at `kept`.
void end_apply(const ReviewSides& sides, std::set<std::string> kept);
/// Whether an `apply` has begun and not ended.
bool is_applying(const ReviewSides& sides);
/// Drops the copies of what an interrupted `apply` wrote. They would hide the owner's next edits
/// from the agent, and make its own next edits conflicts. The sandbox is stopped.
void end_interrupted_apply(const ReviewSides& sides);

}  // namespace agentuser::owner::review
