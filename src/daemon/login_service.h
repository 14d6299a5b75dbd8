// The socket on which the PAM module asks to confine a login.
#pragma once

#include "agents/sandboxes.h"
#include "bus/event_loop.h"

namespace agentuser {

/// For one agent, counting those that wait and those that have left processes running.
inline constexpr unsigned kMaxLogins = 256;

Error too_many_logins(const AgentName& name);

/// Serves the socket that systemd passed, with a thread for each request.
void serve_logins(EventLoop& loop, const Registry& registry, Sandboxes& sandboxes);

}  // namespace agentuser
