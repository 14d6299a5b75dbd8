// The commits that an agent in `review` has made. git never runs in the agent's copy: its objects
// are copied to a repository of our own, and reach the owner's only through a fetch, which checks
// each against its hash.
#pragma once

#include "owner/git/scratch_repository.h"
#include "owner/review/sides.h"

namespace agentuser::owner::review {

enum class Side { kOwner, kAgent };

/// The HEAD of the repository at the top of the project. A member is empty if there is none.
struct Head {
  std::string text;
  /// From the top of the project.
  std::string branch_path;
  std::string id;

  bool operator==(const Head&) const = default;
};

Head read_head(const ReviewSides& sides, Side side);
/// The id that a ref such as "refs/heads/main" has there, or "".
std::string read_ref(const ReviewSides& sides, Side side, const std::string& ref);
/// Throws if the project has no repository.
std::string owners_object_format(const ReviewSides& sides);

class AgentsCommits {
 public:
  /// Throws if the project has no repository, or the agent's HEAD names no commit.
  explicit AgentsCommits(const ReviewSides& sides);

  /// "ID SUBJECT" for those of the agent's HEAD that no ref of the owner's has: the newest 1,000.
  [[nodiscard]] std::vector<std::string> list() const;
  /// The id of the agent's HEAD.
  [[nodiscard]] const std::string& tip() const { return tip_; }
  /// Makes `branch` name the agent's HEAD in the owner's repository. Without `force`, it throws
  /// (kExists) if the branch has commits that would be lost.
  void fetch_as(const std::string& branch, bool force) const;
  /// After the fetch: the paths that merging those commits would change.
  [[nodiscard]] std::vector<std::string> changed_paths() const;

 private:
  const ReviewSides& sides_;
  git::ScratchRepository scratch_;
  std::string tip_;
};

/// Whether the agent has moved its HEAD or a branch.
bool may_have_commits(const ReviewSides& sides);

}  // namespace agentuser::owner::review
