// The requests that the daemon makes of a running gateway.
#pragma once

#include "lib/protocol/replies.h"

namespace agentuser::root::agents {

/// Returns once the configuration that was last written acts and newly denied connections are
/// closed. A gateway that is down reads it when it starts. Throws if the gateway does not answer.
void reload_gateway(uid_t agent);

/// For the planner to read. Empty if the gateway is down or does not answer within a second.
Opaque published_ports(uid_t agent);
Opaque open_connections(uid_t agent);

/// The oldest first; empty if the gateway is down or does not answer within a second. Each call
/// also means that somebody is watching for the next three seconds, even to a gateway that has yet
/// to start.
std::vector<Question> waiting_connections(uid_t agent);

/// Acts on the connections that wait now, and on no later one. A question that has ended is no
/// error.
void answer_connection(uid_t agent, std::uint64_t id, bool allow);

}  // namespace agentuser::root::agents
