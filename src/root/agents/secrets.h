// An agent's stored secrets, in a file that only root can read.
#pragma once

#include <map>
#include <vector>

#include "lib/base/agent_name.h"

namespace agentuser::root::agents {

struct Secret {
  std::string value;
  /// It was stored for the gateway to add, so it stays outside even if its preset goes.
  bool is_key = false;
};

/// By variable.
using Secrets = std::map<std::string, Secret>;

Secrets load_secrets(const AgentName& name);
std::vector<std::string> secret_names(const AgentName& name);
/// The planner has checked `variable`. Throws on a bad value, without repeating it. Hold the
/// agent's lock for these two.
void store_secret(const AgentName& name, const std::string& variable, const std::string& value,
                  bool is_key);
void forget_secret(const AgentName& name, const std::string& variable);

}  // namespace agentuser::root::agents
