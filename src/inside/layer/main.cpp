// agentuser-layer: makes the namespaces of root inside, as the agent, and hands them to the
// sandbox's pid 1. It has no seccomp filter, so it runs nothing of the layer's, and has ended
// before any process of the agent's begins.
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "inside/layer/base_files.h"
#include "inside/layer/mounts.h"
#include "lib/base/unix_socket.h"
#include "lib/mount/id_mapping.h"
#include "lib/mount/kernel_mounts.h"
#include "lib/protocol/error_reply.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::inside::layer {
namespace {

void make_layer(const LayerStart& start) {
  check(::setns(start.users, CLONE_NEWUSER), "enter the namespace of the logins");
  // Otherwise the maps of the next namespace would be real root's to write.
  check(::prctl(PR_SET_DUMPABLE, 1), "become dumpable");
  const Fd root_users = mount::make_root_namespace();
  check(::setns(root_users.get(), CLONE_NEWUSER), "become root inside");
  // The kernel locks the copied mounts together, and makes each a slave of its original.
  check(::unshare(CLONE_NEWNS), "make a mount namespace");
  const Fd mounts = open_file("/proc/self/ns/mnt", O_RDONLY);
  ::umask(0);

  Placed kept = keep_sandbox_mounts(start);
  mount::attach_mount(start.directory, open_file(kEmptyLayer, O_PATH).get(), "the layer");
  refresh_base(start);
  drop_outdated_packages();
  mount_layer(start, std::move(kept));
  send_packet(start.result, kInitReady, {start.users, root_users.get(), mounts.get()});
}

}  // namespace
}  // namespace agentuser::inside::layer

int main() {
  using namespace agentuser;
  return run_and_log([] {
    finish_dropping_privilege();
    const auto start = read_message<LayerStart>(STDIN_FILENO);
    try {
      inside::layer::make_layer(start);
    } catch (const std::exception& error) {
      const Error failure(std::string("cannot set up root inside: ") + error.what(),
                          "if the disk has room: agentuser modify " + start.name + " --reset-root");
      send_packet(start.result, to_error_reply(failure).message);
    }
  });
}
