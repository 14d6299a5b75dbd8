// Finds the agent that a command means when NAME is left out.
#pragma once

#include "cli/daemon_link.h"
#include "cli/invocation.h"

namespace agentuser::cli {

std::vector<AgentRow> callers_agents(DaemonLink& daemon);
bool is_callers_agent(DaemonLink& daemon, const std::string& name);

/// Returns the caller's agent whose project holds `directory`. Throws (kNotFound) if there is none.
std::string agent_working_in(DaemonLink& daemon, const std::string& directory);

/// Fills in the name, if the command needs one and it was left out. Outside a project this throws
/// UsageError. `run` looks the agent up itself, on the connection that it goes on to use, and
/// so do the commands on a history, which may have none.
void fill_in_name(Invocation& invocation);

}  // namespace agentuser::cli
