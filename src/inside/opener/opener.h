// The opener makes openat2 calls for the agent's programs in `mapped` and `review`, where a setuid
// file would be the owner's and seccomp cannot read the call's mode.
//
// It runs in threads of the sandbox's pid 1. So it has the agent's ids and view of the files, but
// the agent can neither trace, stop nor kill it.
#pragma once

#include "lib/base/fd.h"

namespace agentuser::inside::opener {

/// Accepts the PAM module's connection on `socket`, and starts a thread that serves that login
/// until its last process ends. If that fails, the login's openat2 calls give ENOSYS.
void accept_login(const Fd& socket);

}  // namespace agentuser::inside::opener
