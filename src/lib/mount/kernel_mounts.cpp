#include "lib/mount/kernel_mounts.h"

#include <fcntl.h>
#include <sys/mount.h>

namespace agentuser::mount {

Fd new_filesystem(const std::string& type, const MountOptions& options, unsigned attributes) {
  const Fd context(check(::fsopen(type.c_str(), FSOPEN_CLOEXEC), "mount", type));
  check(::fsconfig(context.get(), FSCONFIG_SET_STRING, "source", type.c_str(), 0), "mount", type);
  for (const auto& [key, value] : options) {
    check(::fsconfig(context.get(), value.empty() ? FSCONFIG_SET_FLAG : FSCONFIG_SET_STRING,
                     key.c_str(), value.empty() ? nullptr : value.c_str(), 0),
          "set the mount option", key);
  }
  check(::fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0), "mount", type);
  return Fd(check(::fsmount(context.get(), FSMOUNT_CLOEXEC, attributes), "mount", type));
}

Fd clone_mount(int source, bool recursive, std::string_view name) {
  const unsigned flags =
      OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | (recursive ? AT_RECURSIVE : 0);
  return Fd(check(::open_tree(source, "", flags), "mount", name));
}

void restrict_mount(int mount, std::uint64_t attributes) {
  mount_attr change{.attr_set = attributes, .propagation = MS_PRIVATE};
  check(::mount_setattr(mount, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change),
        "restrict a mount");
}

bool map_mount(int mount, int user_namespace) {
  mount_attr change{.attr_set = MOUNT_ATTR_IDMAP,
                    .userns_fd = static_cast<std::uint64_t>(user_namespace)};
  return ::mount_setattr(mount, "", AT_EMPTY_PATH, &change, sizeof change) == 0;
}

void attach_mount(int mount, int target, std::string_view name) {
  check(::move_mount(mount, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH),
        "mount", name);
}

}  // namespace agentuser::mount
