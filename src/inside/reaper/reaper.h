#pragma once

#include "lib/base/fd.h"

namespace agentuser::inside::reaper {

/// The life of a sandbox's pid 1, without privilege: reaps orphans, and makes sockets for the
/// gateway that connects to `socket_source`. Returns when it is told from outside to stop.
void reap_and_serve(const Fd& socket_source);

}  // namespace agentuser::inside::reaper
