// The socket on which the PAM module asks to confine a login.
#pragma once

#include "root/daemon/housekeeping.h"

namespace agentuser::root::daemon {

/// For one agent, counting those that wait and those that have left processes running.
inline constexpr unsigned kMaxLogins = 256;

Error too_many_logins(const AgentName& name);

/// Serves the socket that systemd passed, with a thread for each request.
void serve_logins(bus::EventLoop& loop, const agents::AgentStore& store,
                  agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle,
                  Housekeeping& housekeeping);

}  // namespace agentuser::root::daemon
