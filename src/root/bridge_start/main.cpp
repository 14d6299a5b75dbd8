// agentuser-bridge-start UID: hides the trees of all of an owner's agents, and then executes that
// agent's bridge as the owner. So no setting of the owner's can make the bridge run or read a file
// that an agent has written.
// systemd's InaccessiblePaths= would look the trees up as root, whom a file server may refuse.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "lib/base/files.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/bridge_socket.h"
#include "root/agents/record.h"

namespace agentuser::root::bridge_start {
namespace {

// The path is opened with the owner's rights. Wherever it leads, an empty directory there only
// takes access away from this one process, which opens nothing more as root.
void hide_tree(const std::string& path, const Identity& owner, const Fd& blank) {
  const FileCredentials credentials(owner);
  const Fd tree(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  // The bridge cannot reach it by this path either.
  if (!tree && (errno == ENOENT || errno == EACCES || errno == ENOTDIR)) return;
  mount::attach_mount(blank.get(), check(tree.get(), "open", path), path);
}

std::vector<agents::Record> read_records() {
  std::vector<agents::Record> records;
  for (const std::string& name : list_directory(kRecordsDirectory)) {
    const std::string file = join_path(join_path(kRecordsDirectory, name), "record.json");
    // An agent whose record cannot be read does not run.
    run_and_log([&] {
      records.push_back(agents::record_from_text(read_file(file, kMaxMessageBytes), file));
    });
  }
  return records;
}

void start_bridge(uid_t agent) {
  const std::vector<agents::Record> records = read_records();
  const auto own = std::ranges::find(records, agent, &agents::Record::uid);
  if (own == records.end()) throw Error("no agent has that uid");
  const Identity owner = agents::require_owner(*own);
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr), "keep mounts from the host");
  for (const agents::Record& record : records) {
    if (record.owner_uid != owner.uid) continue;
    for (const SharedTree& tree : record.grant.trees)
      hide_tree(tree.path, owner,
                mount::new_filesystem("tmpfs", {{"mode", "0"}}, MOUNT_ATTR_RDONLY));
  }
  execute_as(owner, {kBridgeProgram, std::to_string(agent)},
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
