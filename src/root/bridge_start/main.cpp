// agentuser-bridge-start UID: hides that agent's trees, and then executes its bridge as the owner.
// So no setting of the owner's can make the bridge run or read a file that the agent has written.
// systemd's InaccessiblePaths= would look the trees up as root, whom a file server may refuse.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "lib/base/files.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/keeper.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::root::bridge_start {
namespace {

// The path is opened with the owner's rights and through no symlink. An empty directory there takes
// access away from this one process, which is about to become the owner and can gain no privilege.
void hide_tree(const std::string& path, const Identity& owner) {
  const Fd blank = mount::new_filesystem("tmpfs", {{"mode", "0"}}, MOUNT_ATTR_RDONLY);
  const FileCredentials credentials(owner);
  const Fd tree = open_beneath(open_file("/", O_PATH).get(), path.substr(1), O_PATH | O_DIRECTORY);
  // Only the owner can have moved it, and the next login follows.
  if (!tree && errno == ENOENT) return;
  mount::attach_mount(blank.get(), check(tree.get(), "open", path), path);
}

void start_bridge(uid_t agent) {
  const KeeperConfig config =
      read_message<KeeperUnitFile>(open_file(RuntimeFiles(agent).keeper, O_RDONLY).get()).config;
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "keep mounts from the host");
  for (const SharedTree& tree : config.trees) hide_tree(tree.path, config.owner);
  execute_as(config.owner, {kBridgeProgram, std::to_string(agent)},
             {kBridgeListeners.begin(), kBridgeListeners.end()});
}

}  // namespace
}  // namespace agentuser::root::bridge_start

int main(int argc, char** argv) {
  using namespace agentuser;
  return run_and_log([&] {
    const auto agent = argc == 2 ? parse_integer<uid_t>(argv[1]) : std::nullopt;
    if (!agent) throw Error("agentuser-bridge-start is started by agentuserd");
    root::bridge_start::start_bridge(*agent);
  });
}
