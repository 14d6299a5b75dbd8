// The services of a running agent, and what each is allowed.
#pragma once

#include "root/units/agent_units.h"

namespace agentuser::root::units {

Unit sandbox_unit(const AgentUnits& units, uid_t agent);
/// Admit no login until it has started, which takes no walk. It ends by itself when the sandbox
/// does.
Unit keeper_unit(const AgentUnits& units, uid_t agent);
/// It counts as started once the gateway listens inside the sandbox.
Unit gateway_unit(const AgentUnits& units, uid_t agent,
                  const std::vector<std::string>& denied_ranges);

/// The bridge's sockets, with its service, which runs only while it is in use.
Unit bridge_socket_unit(const AgentUnits& units, uid_t agent, const std::string& store);

/// The gateway's own directory, under /run.
inline std::string gateway_runtime_name(uid_t agent) {
  return "agentuser-gateway/" + std::to_string(agent);
}

}  // namespace agentuser::root::units
