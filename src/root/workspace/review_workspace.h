// `review`: as `mapped`, but the project lies under an overlay that holds the agent's changes. Root
// makes and deletes the overlay's directory; anything that reads it does so as the owner, in
// agentuser-review. Callers hold the agent's lock.
#pragma once

#include "lib/protocol/review.h"
#include "root/workspace/direct_workspaces.h"

namespace agentuser::root::workspace {

class ReviewWorkspace : public MappedWorkspace {
 public:
  using MappedWorkspace::MappedWorkspace;

  /// Throws while the owner is applying or discarding changes.
  void before_start() const override;
  [[nodiscard]] std::vector<Mount> mounts() const override;

  [[nodiscard]] std::optional<std::string> copied_tree() const override {
    return config().trees.front().path;
  }
  void require_nothing_to_review() const override;
  void drop_copy() const override;
  [[nodiscard]] Fd lock_changes() const override;

  /// A socket from which the owner's command receives the changes. For writing, the sandbox is
  /// stopped.
  [[nodiscard]] Fd open_changes(bool for_writing) const;

 private:
  [[nodiscard]] bool has_any_change() const;
  void make_directories() const;
  void date_changes() const;
  Opaque run_review_job(ReviewTask task, const std::vector<int>& descriptors = {}) const;

  std::string directory_ = parent_path(config().state_directory) + "/review";
};

}  // namespace agentuser::root::workspace
