// The keeper's small processes. Each starts as root, and returns when its peer goes. They are not
// programs of their own, because the two that last live in a chroot that holds no file to execute.
#pragma once

#include "lib/tree/open_tree.h"

namespace agentuser::root::keeper {

/// Only a file's owner can change its ACL, so this runs as the agent. It opens nothing: it repairs
/// the files whose descriptors it is sent.
void run_acl_helper(const KeeperConfig& config, int socket);

/// Starts the same for a job, which also meets other agents' files and the owner's setgid ones. It
/// acts with the ids of each file in turn, and only on the mounts of `trees`. Returns its socket.
Fd start_root_acl_helper(const TreeJob& job, const std::vector<tree::OpenTree>& trees);

/// Passes fanotify's events on, from inside the sandbox's pid namespace. Read there, an event has
/// pid 0 exactly when a process outside caused it, even one that has since ended.
void run_event_reader(const KeeperConfig& config, int fanotify, int socket);

}  // namespace agentuser::root::keeper
