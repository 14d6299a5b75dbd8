#include "root/init/root_builder.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "lib/mount/cover.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/review.h"
#include "root/init/covers.h"

namespace agentuser::root::init {
namespace {

/// No other process can reach the new root yet, apart from the shared trees mounted in it. So
/// nothing is ever created in one of those, and no symlink is followed on the way to a target.
class RootBuilder {
 public:
  // The root is not nodev, since /dev is part of it. Only root can write there.
  explicit RootBuilder(const std::string& staging)
      : root_(mount::new_filesystem("tmpfs", {{"mode", "0755"}, {"size", "16m"}},
                                    MOUNT_ATTR_NOSUID)) {
    own_filesystems_.insert(stat_of(root_.get()).st_dev);
    mount::attach_mount(root_.get(), open_file(staging, O_PATH).get(), "the sandbox's root");
  }

  void add(const Mount& entry, const Fd& owner_mount) {
    switch (entry.kind) {
      case MountKind::kDirectory:
        return add_directory(entry);
      case MountKind::kFile:
        return add_file(entry);
      case MountKind::kSymlink:
        return add_symlink(entry, entry.source);
      case MountKind::kDevice:
        return add_device(entry);
      case MountKind::kFilesystem:
        return add_filesystem(entry);
      case MountKind::kSystem:
        return owner_mount ? attach(owner_mount, entry) : add_system_path(entry);
      case MountKind::kOverlay:
        return add_overlay(entry, owner_mount);
      case MountKind::kLowerLayer:
        return add_lower_layer(entry, owner_mount);
      case MountKind::kOwner:
      case MountKind::kSignIn:
        return owner_mount ? attach(owner_mount, entry) : void();
      case MountKind::kStore:
        // Inside a directory that is shown read-only there may be no place for it.
        if (owner_mount) run_and_log([&] { attach(owner_mount, entry); });
        return;
    }
  }

  void pivot() const {
    check(::fchdir(root_.get()), "enter the sandbox's root");
    check(::syscall(SYS_pivot_root, ".", "."), "switch to the sandbox's root");
    check(::umount2(".", MNT_DETACH), "detach the host's root");
    check(::chdir("/"), "enter the sandbox's root");
  }

 private:
  [[nodiscard]] bool is_own(const Fd& directory) const {
    return own_filesystems_.contains(stat_of(directory.get()).st_dev);
  }

  /// Opens `name` in `parent`, after making it if `parent` is on a tmpfs of ours.
  [[nodiscard]] Fd open_or_make(const Fd& parent, const std::string& name, mode_t mode) const {
    if (is_own(parent)) {
      const int made = S_ISDIR(mode) ? ::mkdirat(parent.get(), name.c_str(), mode & 07777)
                                     : ::mknodat(parent.get(), name.c_str(), mode, 0);
      if (made < 0 && errno != EEXIST) throw_errno("make", name);
    }
    Fd opened = open_beneath(parent.get(), name, O_PATH);
    check(opened.get(), "open", name);
    return opened;
  }

  [[nodiscard]] Fd parent_of(const Mount& entry) const {
    Fd directory = duplicate(root_.get());
    for (const auto& name : split(parent_path(entry.target), '/')) {
      if (!name.empty()) directory = open_or_make(directory, name, S_IFDIR | 0755);
    }
    return directory;
  }

  [[nodiscard]] Fd own_parent_of(const Mount& entry) const {
    Fd parent = parent_of(entry);
    if (!is_own(parent)) throw Error("cannot make " + entry.target + " inside a shared directory");
    return parent;
  }

  [[nodiscard]] Fd mount_point(const Mount& entry, bool directory) const {
    return open_or_make(parent_of(entry), base_name(entry.target),
                        directory ? S_IFDIR | 0755 : S_IFREG | 0644);
  }

  void attach(const Fd& mount, const Mount& entry) const {
    // The type is read from the cache, because a file server gives root no right to look at the
    // owner's files.
    struct statx status {};
    check(::statx(mount.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status),
          "examine", entry.source);
    mount::attach_mount(mount.get(), mount_point(entry, S_ISDIR(status.stx_mode)).get(),
                        entry.target);
  }

  void add_directory(const Mount& entry) const {
    static_cast<void>(
        open_or_make(own_parent_of(entry), base_name(entry.target), S_IFDIR | entry.mode));
  }

  void add_file(const Mount& entry) const {
    const Fd file(::openat(own_parent_of(entry).get(), base_name(entry.target).c_str(),
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry.mode));
    write_all(check(file.get(), "make", entry.target), entry.source);
  }

  void add_symlink(const Mount& entry, const std::string& destination) const {
    try {
      check(::symlinkat(destination.c_str(), own_parent_of(entry).get(),
                        base_name(entry.target).c_str()),
            "make", entry.target);
    } catch (const Error&) {
      if (!entry.optional) throw;
    }
  }

  void add_device(const Mount& entry) const {
    struct stat host {};
    check(::stat(entry.source.c_str(), &host), "examine", entry.source);
    if (!S_ISCHR(host.st_mode)) throw Error(entry.source + " is not a character device");
    check(::mknodat(own_parent_of(entry).get(), base_name(entry.target).c_str(),
                    S_IFCHR | entry.mode, host.st_rdev),
          "make", entry.target);
  }

  void add_filesystem(const Mount& entry) {
    const unsigned attributes = MOUNT_ATTR_NOSUID |
                                (entry.source == "devpts" ? 0 : MOUNT_ATTR_NODEV) |
                                (entry.source == "tmpfs" ? 0 : MOUNT_ATTR_NOEXEC) |
                                (entry.writable ? 0 : MOUNT_ATTR_RDONLY);
    const Fd mount = mount::new_filesystem(entry.source, entry.options, attributes);
    if (entry.source == "tmpfs") own_filesystems_.insert(stat_of(mount.get()).st_dev);
    attach(mount, entry);
  }

  // With userxattr the layer can neither redirect to another path nor stand for another file's
  // data, so whoever writes in it reaches nothing through root that the lower mount does not show.
  void add_overlay(const Mount& entry, const Fd& mapped_source) const {
    // This goes away with the host's tree, and the overlay keeps its own copy.
    if (mapped_source)
      mount::attach_mount(mapped_source.get(), open_file(entry.source, O_PATH).get(), entry.source);
    const Fd lower = mount_point(entry, true);
    attach(mount::new_filesystem("overlay",
                                 {{"lowerdir", proc_path(lower.get())},
                                  {"upperdir", join_path(entry.source, kUpperName)},
                                  {"workdir", join_path(entry.source, kWorkName)},
                                  {"userxattr", ""},
                                  {"index", "off"}},
                                 MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV),
           entry);
  }

  // Through `mapped` the agent owns root's files, and could read them all. An overlay also checks
  // each access against the rights of whoever mounted it, and `nobody` is nothing to a file there.
  // Taking that uid for files leaves no capability that overrides a mode.
  void add_lower_layer(const Mount& entry, const Fd& mapped) const {
    constexpr id_t kNobody = 65534;
    attach(mapped, entry);
    const Fd empty = open_beneath(root_.get(), std::string(kEmptyLayer).substr(1), O_PATH);
    Fd view;
    {
      const FileCredentials nobody({"nobody", kNobody, kNobody});
      view = mount::new_filesystem(
          "overlay", {{"lowerdir", proc_path(mapped.get()) + ":" + proc_path(empty.get())}},
          MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_RDONLY);
    }
    check(::umount2(proc_path(mapped.get()).c_str(), MNT_DETACH), "detach", entry.source);
    attach(view, entry);
  }

  void add_system_path(const Mount& entry) const {
    std::error_code missing;
    const std::string real = std::filesystem::canonical(entry.source, missing);
    if (missing && entry.optional) return;
    // /bin, /etc/localtime and the like stay links, because programs read where they point.
    if (is_within(real, "/usr") && std::filesystem::is_symlink(entry.source))
      return add_symlink(entry, real);
    const Fd mount =
        mount::clone_mount(open_file(entry.source, O_PATH).get(), entry.recursive, entry.source);
    mount::restrict_mount(mount.get(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
                                           (entry.writable ? 0 : MOUNT_ATTR_RDONLY));
    attach(mount, entry);
  }

  Fd root_;
  std::set<dev_t> own_filesystems_;
};

}  // namespace

void enter_new_root(const SandboxPlan& plan, std::vector<Fd> owner_mounts,
                    const std::string& staging) {
  ::umask(0);
  RootBuilder builder(staging);
  for (std::size_t i = 0; i < plan.mounts.size(); ++i) builder.add(plan.mounts[i], owner_mounts[i]);
  builder.pivot();
  for (const Cover& cover : unpack<std::vector<Cover>>(plan.covers.bytes)) {
    if (!may_apply(cover, plan))
      throw Error("cannot cover " + cover.path + ": it is outside the owner's paths");
    mount::apply_cover(cover, plan.owner);
  }
  ::umask(022);
}

}  // namespace agentuser::root::init
