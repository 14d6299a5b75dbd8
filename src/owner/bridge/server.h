// Takes connections from the sockets that systemd holds, and keeps each kind of request within its
// limits.
#pragma once

#include <sys/types.h>

namespace agentuser::owner::bridge {

/// Ends the process once it has had nothing to do for a minute.
[[noreturn]] void serve_until_idle(uid_t agent);

}  // namespace agentuser::owner::bridge
