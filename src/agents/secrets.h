// An agent's stored secrets, in a file that only root can read.
#pragma once

#include <map>
#include <string>

#include "base/agent_name.h"

namespace agentuser {

/// By variable.
using Secrets = std::map<std::string, std::string>;

Secrets load_secrets(const AgentName& name);
/// These two throw on a bad name or value, without repeating the value. Hold the agent's lock.
void store_secret(const AgentName& name, const std::string& variable, const std::string& value,
                  bool is_header);
void forget_secret(const AgentName& name, const std::string& variable);

}  // namespace agentuser
