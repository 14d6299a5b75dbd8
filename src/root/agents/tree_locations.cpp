#include "root/agents/tree_locations.h"

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/tree/open_tree.h"

namespace agentuser::root::agents {

// This is safe in the daemon: each path is opened with the owner's rights and through no symlink,
// nothing is read from it, and the descriptor is only compared with the record. RESOLVE_CACHED and
// AT_STATX_DONT_SYNC keep a stalled file server, or an owner's FUSE program, from holding a thread.
bool trees_are_known_in_place(const Record& record, const Identity& owner) {
  const FileCredentials credentials(owner);
  return std::ranges::all_of(record.grant.trees, [](const SharedTree& tree) {
    open_how how{.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS | RESOLVE_CACHED};
    const Fd top(
        static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, tree.path.c_str(), &how, sizeof how)));
    struct statx status {};
    return top &&
           ::statx(top.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
           status.stx_ino == tree.inode && tree::handle_of(top.get()) == tree.handle;
  });
}

std::vector<TreeLocation> locate_trees(const Record& record) {
  const TreeJob job{keeper_config(record, record.grant)};
  return unpack<std::vector<TreeLocation>>(workspace::ask_keeper("locate", pack(job)).bytes);
}

}  // namespace agentuser::root::agents
