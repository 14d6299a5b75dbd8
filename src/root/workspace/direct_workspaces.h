// The two modes in which the agent works in the owner's trees themselves.
#pragma once

#include "root/workspace/workspace.h"

namespace agentuser::root::workspace {

/// `acl`: each file gets an ACL entry for the side that does not own it.
class AclWorkspace : public Workspace {
 public:
  using Workspace::Workspace;
  [[nodiscard]] std::vector<Mount> mounts() const override;

 protected:
  [[nodiscard]] Opaque admit_agent(const TreeJob& job, const ProgressSink& progress) const override;
  [[nodiscard]] std::optional<HandBackResult> hand_back(
      const TreeJob& job, const ProgressSink& progress) const override;
};

/// `mapped`: an id-mapped mount shows the owner's files as the agent's, so the trees need no
/// change.
class MappedWorkspace : public Workspace {
 public:
  using Workspace::Workspace;
  void check_filesystems() const override;
  [[nodiscard]] std::vector<Mount> mounts() const override;
};

}  // namespace agentuser::root::workspace
