#include "lib/mount/cover.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "lib/base/files.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::mount {
namespace {

/// Keeps CAP_DAC_READ_SEARCH, so that chmod 000 on a parent cannot block the mount.
constexpr auto kCoverReach = FileCredentials::Reach::kReadAnything;

struct CoverTarget {
  Fd parent;
  Fd file;
  struct statx status {};

  [[nodiscard]] bool is_mount() const {
    return (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  }
};

/// Opens the last component itself, even if it is a symlink. Empty if the path is gone.
std::optional<CoverTarget> open_cover_target(const std::string& path, const Identity& owner) {
  const FileCredentials credentials(owner, kCoverReach);
  const Fd root = open_file("/", O_PATH);
  CoverTarget target{open_beneath(root.get(), parent_path(path).substr(1), O_PATH | O_DIRECTORY)};
  if (target.parent) {
    target.file.reset(
        ::openat(target.parent.get(), base_name(path).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  }
  if (!target.file && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) {
    throw_errno("cover", path);
  }
  if (!target.file) return std::nullopt;
  check(::statx(target.file.get(), "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO | STATX_BTIME,
                &target.status),
        "examine", path);
  return target;
}

void mount_read_only(int source, int target, const std::string& path) {
  const Fd mount = clone_mount(source, true, path);
  restrict_mount(mount.get(), MOUNT_ATTR_RDONLY);
  attach_mount(mount.get(), target, path);
}

bool shows(const CoverTarget& target, const struct stat& file) {
  return target.status.stx_ino == file.st_ino &&
         makedev(target.status.stx_dev_major, target.status.stx_dev_minor) == file.st_dev;
}

void hide(const CoverTarget& target, const std::string& path) {
  const Fd blank =
      open_file(S_ISDIR(target.status.stx_mode) ? kBlankDirectory : kBlankFile, O_PATH);
  if (!shows(target, stat_of(blank.get()))) mount_read_only(blank.get(), target.file.get(), path);
}

/// False if there is no copy of the target's type. The owner's keeper fills that directory, so the
/// name is followed through no symlink or mount, and what it leads to is nothing of root's.
bool show_private_copy(const CoverTarget& target, const Cover& cover) {
  const Fd copies(::open(kPrivateCopies, O_PATH | O_CLOEXEC));
  if (!copies || cover.contents.empty() || cover.contents.find_first_of("./") != std::string::npos)
    return false;
  const Fd copy = open_beneath(copies.get(), cover.contents, O_PATH, false);
  if (!copy) return false;
  const struct stat status = stat_of(copy.get());
  if ((status.st_mode & S_IFMT) != (target.status.stx_mode & S_IFMT)) return false;
  if (!shows(target, status))
    attach_mount(clone_mount(copy.get(), false, cover.path).get(), target.file.get(), cover.path);
  return true;
}

/// The kernel refuses to rename or remove a directory that is a mount point anywhere in the
/// namespace. So the mount goes on a second view of the parent, out of the agent's reach: one in
/// its own view would make renames into and out of the directory fail with EXDEV.
void pin(const CoverTarget& target, const std::string& path, const Identity& owner) {
  const struct statx& status = target.status;
  const std::string place =
      fmt::format("{}/pin-{}.{}-{}-{}.{}", kCoverStore, status.stx_dev_major, status.stx_dev_minor,
                  status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
  // A sandbox that release 0.1.0 started lacks this directory until its first pin.
  make_directory(kCoverStore, 0700);
  const auto open_in_view = [&] {
    const Fd view = open_file(place, O_PATH);
    const FileCredentials credentials(owner, kCoverReach);
    Fd directory = open_beneath(view.get(), base_name(path), O_PATH | O_DIRECTORY, false);
    return std::pair(std::move(directory), errno);
  };
  if (!path_exists(place)) make_directory(place, 0700);
  // Meeting a mount there means that it is pinned already.
  if (const auto seen = open_in_view(); !seen.first && seen.second == EXDEV) return;

  const Fd view = clone_mount(target.parent.get(), false, path);
  restrict_mount(view.get(), MOUNT_ATTR_RDONLY);
  attach_mount(view.get(), open_file(place, O_PATH).get(), path);
  const Fd directory = open_in_view().first;
  if (directory) mount_read_only(open_file(kBlankDirectory, O_PATH).get(), directory.get(), path);
}

bool is_on_read_only_mount(int file) {
  struct statvfs mount {};
  check(::fstatvfs(file, &mount), "examine a covered file");
  return (mount.f_flag & ST_RDONLY) != 0;
}

}  // namespace

// The agent can change every component of the path. That is safe: no symlink is followed, and
// whatever is found is covered by itself, by a blank or by the agent's own copy, so no outcome
// gives it more than it had.
bool apply_cover(const Cover& cover, const Identity& owner) {
  if (!is_normal_path(cover.path)) {
    throw Error("cannot cover " + cover.path + ": not a normal path");
  }
  const auto target = open_cover_target(cover.path, owner);
  if (!target) return false;
  const bool directory = S_ISDIR(target->status.stx_mode);
  try {
    if (cover.kind == CoverKind::kPin) {
      if (directory && !target->is_mount()) pin(*target, cover.path, owner);
    } else if (cover.kind == CoverKind::kHide) {
      hide(*target, cover.path);
    } else if (cover.kind == CoverKind::kPrivateCopy && show_private_copy(*target, cover)) {
      return true;
    } else if (!target->is_mount() || !is_on_read_only_mount(target->file.get())) {
      mount_read_only(target->file.get(), target->file.get(), cover.path);
    }
  } catch (const SystemError& error) {
    if (error.number() == ENOENT) return false;
    throw;
  }
  return true;
}

}  // namespace agentuser::mount
