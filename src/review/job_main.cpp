// agentuser-review: the daemon's jobs on the changes of an agent in `review`.
#include <fcntl.h>
#include <sys/mount.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/unix_socket.h"
#include "review/marks.h"
#include "review/review.h"
#include "review/sides.h"
#include "sandbox/id_mapping.h"
#include "sandbox/kernel_mounts.h"

namespace agentuser {
namespace {

constexpr int kCallersSocket = 3;
constexpr int kHeldLock = 4;

// A detached mount of root's own directory, in which the agent's files are the owner's. It leads
// nowhere else, and lets the owner do only what their agent could.
Fd mount_for_owner(const std::string& directory, const Identity& owner, Identity agent) {
  agent.groups = owner.groups;
  Fd mount = clone_mount(open_file(directory, O_PATH).get(), false, directory);
  // Root stays root, because a whiteout is root's and an unmapped file cannot be removed.
  if (!map_mount(mount.get(), make_id_mapping(agent, owner, RootMapping::kKept).get())) {
    throw Error("the filesystem of " + directory + " has no id-mapped mounts");
  }
  restrict_mount(mount.get(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
  return mount;
}

Json do_review_job(const Json& request, const ProgressSink& /*report*/) {
  const Identity owner = request.at("owner");
  Fd changes = mount_for_owner(request.at("directory"), owner, request.at("agent"));
  become(owner);  // Before anything of the agent's or the owner's is read.
  const std::string task = request.at("task");
  if (task == "count")
    return std::ranges::count_if(Review(open_sides(request, std::move(changes))).changes(),
                                 is_worth_keeping);
  if (task == "mark") {
    renew_marks(changes);
  } else {
    const Fd brief = memory_file(dump_json(request));
    std::vector descriptors{brief.get(), changes.get()};
    if (task == "write") descriptors.push_back(kHeldLock);
    send_packet(kCallersSocket, "changes", descriptors);
  }
  return nullptr;
}

}  // namespace
}  // namespace agentuser

int main() { return agentuser::serve_job(agentuser::do_review_job); }
