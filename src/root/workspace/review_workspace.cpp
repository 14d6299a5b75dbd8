#include "root/workspace/review_workspace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/unix_socket.h"
#include "root/accounts/disk.h"

namespace agentuser::root::workspace {

std::vector<Mount> ReviewWorkspace::mounts() const {
  std::vector<Mount> mounts = MappedWorkspace::mounts();
  mounts.front().writable = false;
  mounts.push_back({.kind = MountKind::kOverlay,
                    .target = mounts.front().target,
                    .source = directory_,
                    .writable = true});
  return mounts;
}

/// The lock goes to the owner's process, and so lasts as long as that does, whatever becomes of the
/// daemon.
Fd ReviewWorkspace::lock_changes() const {
  Fd lock = open_file(directory_ + "-lock", O_RDONLY | O_CREAT, 0600);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) < 0) {
    throw Error("the changes of " + config().name + " are being applied or discarded",
                "wait for that to end");
  }
  return lock;
}

void ReviewWorkspace::make_directories() const {
  accounts::mount_image_of(directory_);
  make_directory(directory_, 0755);
  make_directory(join_path(directory_, kWorkName), 0700);
  for (const char* name : {kUpperName, kMarksName}) {
    // The parent is root's, so these names are what root made, whoever owns them.
    const std::string path = join_path(directory_, name);
    make_directory(path, 0755);
    check(::chown(path.c_str(), config().agent.uid, config().agent.gid), "give the agent", path);
  }
}

Opaque ReviewWorkspace::run_review_job(ReviewTask task, const std::vector<int>& descriptors) const {
  return run_job({{kKeeperProgram, "review"}, std::chrono::minutes(10), {}, descriptors},
                 pack(ReviewJob{task, directory_, config(),
                                StoredKeeperState::read(config().state_directory)}));
}

bool ReviewWorkspace::has_any_change() const {
  accounts::mount_image_of(directory_);
  return !list_directory(join_path(directory_, kUpperName)).empty();
}

void ReviewWorkspace::date_changes() const {
  make_directories();
  // From here on, changes that the project has too are dropped. Beside another directory, such as
  // an empty mount point, those would include all of the agent's deletions.
  KeeperConfig project = config();
  project.trees.resize(1);
  Workspace::of(std::move(project))->check_in_place();
  run_review_job(ReviewTask::kMark);
  remove_file(join_path(directory_, kStartName));
}

void ReviewWorkspace::before_start() const {
  Workspace::before_start();
  const Fd lock = lock_changes();
  date_changes();
  replace_file(join_path(directory_, kStartName), "", 0644);
}

Fd ReviewWorkspace::open_changes(bool for_writing) const {
  auto [callers, jobs] = make_socket_pair();
  if (for_writing) {
    const Fd lock = lock_changes();
    date_changes();
    run_review_job(ReviewTask::kWrite, {jobs.get(), lock.get()});
  } else {
    make_directories();
    run_review_job(ReviewTask::kRead, {jobs.get()});
  }
  return std::move(callers);
}

void ReviewWorkspace::require_nothing_to_review() const {
  if (!has_any_change()) return;
  std::string cause = config().name + " has changes that were neither applied nor discarded";
  try {
    if (unpack<std::size_t>(run_review_job(ReviewTask::kCount).bytes) == 0) return;
  } catch (const Error& error) {
    cause += std::string(", and they cannot be listed: ") + error.what();
  }
  throw Error(cause,
              "agentuser diff " + config().name + ", then apply or discard; or destroy --force",
              ErrorKind::kExists);
}

void ReviewWorkspace::drop_copy() const {
  const Fd lock = lock_changes();
  // The directory itself stays, because it may be a link into the agent's disk image.
  accounts::mount_image_of(directory_);
  for (const char* name : {kUpperName, kWorkName, kMarksName, kStartName})
    remove_tree(join_path(directory_, name));
}

}  // namespace agentuser::root::workspace
