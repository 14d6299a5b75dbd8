// An agent's stored secrets, in a file that only root can read.
#pragma once

#include <map>
#include <string>

#include "base/agent_name.h"

namespace agentuser {

struct Secret {
  std::string value;
  /// It was stored for the gateway to add, so it stays outside even if its preset goes.
  bool is_key = false;
};

/// By variable.
using Secrets = std::map<std::string, Secret>;

Secrets load_secrets(const AgentName& name);
/// These two throw on a bad name or value, without repeating the value. Hold the agent's lock.
void store_secret(const AgentName& name, const std::string& variable, const std::string& value,
                  bool is_key);
void forget_secret(const AgentName& name, const std::string& variable);

}  // namespace agentuser
