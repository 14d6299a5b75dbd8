#include "inside/sudo/layer_entry.h"

#include <sched.h>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/layer_places.h"

namespace agentuser::inside::sudo {
namespace {

std::vector<Fd> layer_namespaces() {
  auto reply = receive_packet(connect_to(kLayerSocket).get(), 1);
  if (!reply || reply->descriptors.size() != kLayerNamespaces)
    throw Error("the sandbox did not give out its layer", "agentuser stop NAME, outside");
  return std::move(reply->descriptors);
}

}  // namespace

bool has_layer() { return path_exists(kLayerSocket); }

void enter_layer() {
  const std::vector<Fd> spaces = layer_namespaces();
  check(::setns(spaces[kLoginUsers].get(), CLONE_NEWUSER), "enter the layer");
  check(::setns(spaces[kLayerMounts].get(), CLONE_NEWNS), "enter the layer");
}

void become_root_inside() {
  if (::setns(layer_namespaces()[kRootUsers].get(), CLONE_NEWUSER) < 0)
    throw Error("only the agent's own account and root may use sudo", "run it as one of them");
}

}  // namespace agentuser::inside::sudo
