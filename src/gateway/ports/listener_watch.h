// Says when the sandbox's listening ports may have changed.
#pragma once

#include "gateway/listener.h"

namespace agentuser::gateway::ports {

/// Calls `on_change` shortly after each change, and at most twenty times a second. Where init has
/// no events to give, as in a sandbox that an earlier release started, it calls it every 400 ms.
Task<> watch_listeners(SocketMaker inside, std::function<void()> on_change);

}  // namespace agentuser::gateway::ports
