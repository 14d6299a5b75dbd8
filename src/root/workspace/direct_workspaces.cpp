#include "root/workspace/direct_workspaces.h"

namespace agentuser::root::workspace {
namespace {

/// A copy of `like` for each tree, at the tree's own path.
std::vector<Mount> tree_mounts(const KeeperConfig& config, Mount like) {
  std::vector<Mount> mounts;
  for (const SharedTree& tree : config.trees) {
    like.target = like.source = tree.path;
    mounts.push_back(like);
  }
  return mounts;
}

}  // namespace

std::vector<Mount> AclWorkspace::mounts() const {
  return tree_mounts(config(), {.kind = MountKind::kOwner, .writable = true, .must_own = true});
}

Opaque AclWorkspace::admit_agent(const TreeJob& job, const ProgressSink& progress) const {
  return ask_keeper("grant", pack(job), progress);
}

std::optional<HandBackResult> AclWorkspace::hand_back(const TreeJob& job,
                                                      const ProgressSink& progress) const {
  return unpack<HandBackResult>(ask_keeper("hand-back", pack(job), progress).bytes);
}

void MappedWorkspace::check_filesystems() const {
  ask_keeper("try-mapping", pack(TreeJob{config()}));
}

std::vector<Mount> MappedWorkspace::mounts() const {
  return tree_mounts(config(),
                     {.kind = MountKind::kOwner, .writable = true, .mapping = Mapping::kAlways});
}

}  // namespace agentuser::root::workspace
