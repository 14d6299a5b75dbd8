#include "root/init/layer_start.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/uid_range.h"
#include "lib/base/unix_socket.h"
#include "lib/mount/id_mapping.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/job.h"

namespace agentuser::root::init {

LayerParts LayerParts::open(const SandboxPlan& plan) {
  const LayerPlan& layer = plan.layer.value();
  // The agent can become each of its private ids. The owner may be new, or have joined a group.
  std::vector<id_t> others = plan.owner.groups;
  others.insert(others.end(), {0, plan.owner.uid, plan.agent.uid, plan.agent.gid});
  if (std::ranges::any_of(others, [&](id_t id) { return id - layer.first_id < kPrivateIds; })) {
    throw Error("the private ids of " + plan.name + " include one of its owner's",
                "ask an administrator to move accounts.root_id_range, and create the agent again");
  }
  // The directory's parent is root's alone, so the name is what root made.
  const Fd place = open_file(layer.directory, O_PATH | O_DIRECTORY);
  check(::fchownat(place.get(), "", plan.agent.uid, plan.agent.gid, AT_EMPTY_PATH),
        "give the agent", layer.directory);
  LayerParts parts{mount::make_login_namespace(plan.agent, layer.first_id),
                   mount::clone_mount(place.get(), false, layer.directory),
                   open_file(kLayerSeedFile, O_RDONLY)};
  mount::restrict_mount(parts.directory.get(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
  return parts;
}

// The program has no filter, because it has to mount. It is ours and not the layer's, and has ended
// before the first login begins.
Fd LayerParts::start(const SandboxPlan& plan) const {
  // So that the layer's copy of this namespace gets every later cover. No mount here has a peer
  // outside the sandbox.
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_SHARED, nullptr), "share the sandbox's mounts");
  auto ends = make_socket_pair();
  std::vector<std::string> trees;
  for (const Mount& entry : plan.mounts) {
    if (entry.writable && (entry.kind == MountKind::kOwner || entry.kind == MountKind::kOverlay))
      trees.push_back(entry.target);
  }
  const LayerStart start{
      plan.name,  plan.layer.value().exposed, trees, users.get(), directory.get(),
      seed.get(), ends.second.get()};
  if (check(::fork(), "start agentuser-layer") == 0) {
    ::_exit(run_and_log([&] {
      continue_as(plan.agent, {kLayerProgram}, pack(start),
                  {start.users, start.directory, start.seed, start.result});
    }));
  }
  return std::move(ends.first);
}

}  // namespace agentuser::root::init
