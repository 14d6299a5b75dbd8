#pragma once

#include "lib/base/fd.h"

namespace agentuser::inside::reaper {

/// The life of a sandbox's pid 1, without privilege: reaps orphans, makes sockets for the
/// gateway that connects to `socket_source`, and runs the opener for each login that connects to
/// `opener_socket`, if there is one. Returns when it is told from outside to stop.
void reap_and_serve(const Fd& socket_source, const Fd& opener_socket);

}  // namespace agentuser::inside::reaper
