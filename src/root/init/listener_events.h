// The kernel tells no unprivileged process when a port starts or stops listening, so without this
// the gateway would have to keep looking.
#pragma once

#include "lib/base/fd.h"

namespace agentuser::root::init {

/// A BPF ring buffer that gets an empty record at each such change in the agent's slice. It is
/// empty if the kernel refuses, which costs only the gateway's looking.
Fd open_listener_events();

}  // namespace agentuser::root::init
