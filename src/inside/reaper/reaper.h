#pragma once

#include <vector>

#include "lib/base/fd.h"

namespace agentuser::inside::reaper {

/// All but the first are empty in a sandbox that has no use for them.
struct Services {
  Fd socket_source;
  Fd opener_socket;
  Fd layer_socket;
  std::vector<Fd> layer_namespaces;
  Fd listener_events;
};

/// The life of a sandbox's pid 1, without privilege: reaps orphans, makes sockets for the
/// gateway that connects to `socket_source`, and runs the opener for each login that connects to
/// `opener_socket`. It gives the layer's namespaces to whoever connects to `layer_socket`. Returns
/// when it is told from outside to stop.
void reap_and_serve(const Services& services);

}  // namespace agentuser::inside::reaper
