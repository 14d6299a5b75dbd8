// An agent in `review` sees the owner's version of each file that it has not changed. git's index
// is soon its own, so if its branch went on following the owner's, its next commit would take back
// the owner's newer ones. So HEAD, its branch and the index are copied among the agent's changes
// before it starts. Such a pin is no change until the agent replaces it.
#pragma once

#include "owner/review/sides.h"

namespace agentuser::owner::review {

bool is_pin(const Fd& directory, const std::string& name);
/// Whether the agent has changed nothing in this directory of its copy.
bool holds_only_pins(const Fd& directory, std::size_t depth = 0);
/// The paths of the pins that the agent has not replaced, from the top of the project.
std::vector<std::string> standing_pins(const ReviewSides& sides);
/// Whether the agent has neither committed nor switched branches.
bool is_head_pinned(const ReviewSides& sides);
/// Whether, besides, the owner has done one of those.
bool is_behind_owner(const ReviewSides& sides);

/// The branch that was pinned last, which is known even after the agent has replaced the pin.
struct PinnedBranch {
  /// Such as "refs/heads/main".
  std::string ref;
  /// The owner's is now neither where it was pinned nor where the agent's is.
  bool has_diverged = false;
};
std::optional<PinnedBranch> pinned_branch(const ReviewSides& sides);

// For these two, the sandbox is stopped.

/// Removes the pins, unless that would put work of the agent's on top of another commit.
void release_pins(const ReviewSides& sides);
/// Returns the paths that it has pinned.
std::vector<std::string> make_pins(const ReviewSides& sides);

}  // namespace agentuser::owner::review
