#include "sandbox/cover.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "base/error.h"
#include "base/files.h"
#include "sandbox/kernel_mounts.h"

namespace agentuser {
namespace {

/// Opens the last component itself, even if it is a symlink. Empty if the path is gone.
Fd open_cover_target(const std::string& path) {
  const Fd root = open_file("/", O_PATH);
  const Fd parent = open_beneath(root.get(), parent_path(path).substr(1), O_PATH | O_DIRECTORY);
  Fd target(parent
                ? ::openat(parent.get(), base_name(path).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)
                : -1);
  if (!target && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) throw_errno("cover", path);
  return target;
}

bool is_covered(int target, int blank, CoverKind kind) {
  struct statx status {};
  check(::statx(target, "", AT_EMPTY_PATH, STATX_INO, &status), "examine a covered file");
  if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0) return false;
  if (kind == CoverKind::kPin) return true;
  if (kind == CoverKind::kHide) {
    return stat_of(target).st_dev == stat_of(blank).st_dev &&
           status.stx_ino == stat_of(blank).st_ino;
  }
  struct statvfs mount {};
  check(::fstatvfs(target, &mount), "examine a covered file");
  return (mount.f_flag & ST_RDONLY) != 0;
}

}  // namespace

// The agent can change every component of the path. That is safe: no symlink is followed, and
// whatever is found is covered by itself or by nothing, so no outcome gives it more than it had.
bool apply_cover(const Cover& cover, const Identity& owner) {
  if (!is_normal_path(cover.path))
    throw Error("cannot cover " + cover.path + ": not a normal path");
  // Reading anything, or the agent could shed a cover by making its directory unsearchable.
  const FileCredentials credentials(owner, FileCredentials::Reach::kReadAnything);
  const Fd target = open_cover_target(cover.path);
  if (!target) return false;
  const Fd blank =
      open_file(S_ISDIR(stat_of(target.get()).st_mode) ? kBlankDirectory : kBlankFile, O_PATH);
  if (is_covered(target.get(), blank.get(), cover.kind)) return true;
  try {
    const Fd mount =
        clone_mount(cover.kind == CoverKind::kHide ? blank.get() : target.get(), true, cover.path);
    if (cover.kind != CoverKind::kPin) restrict_mount(mount.get(), MOUNT_ATTR_RDONLY);
    attach_mount(mount.get(), target.get(), cover.path);
  } catch (const SystemError& error) {
    if (error.number() == ENOENT) return false;
    throw;
  }
  return true;
}

}  // namespace agentuser
