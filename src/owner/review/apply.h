#pragma once

#include "owner/review/sides.h"

namespace agentuser::owner::review {

/// Writes the changes that are not held into the project, each file whole or not at all, and waits
/// for the disk. One whose target has changed since the scan becomes a conflict instead.
void apply_changes(const ReviewSides& sides, std::vector<Change>& changes);

}  // namespace agentuser::owner::review
