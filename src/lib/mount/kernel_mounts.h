// The kernel's descriptor-based mount calls, which act on what was opened and not on a path.
#pragma once

#include "lib/protocol/sandbox_plan.h"

namespace agentuser::mount {

/// A detached mount of a new filesystem. `attributes` are MOUNT_ATTR_ flags.
Fd new_filesystem(const std::string& type, const MountOptions& options, unsigned attributes);
/// A detached bind mount of `source`, which is `name` in messages.
Fd clone_mount(int source, bool recursive, std::string_view name);
/// Adds MOUNT_ATTR_ flags to a mount and all below it, and stops mounts propagating in or out.
void restrict_mount(int mount, std::uint64_t attributes);
/// Shows a detached mount's files through a user namespace's ids. False if its filesystem cannot.
bool map_mount(int mount, int user_namespace);
void attach_mount(int mount, int target, std::string_view name);

}  // namespace agentuser::mount
