// An agent's stored secrets, in a file that only root can read.
#pragma once

#include <map>
#include <optional>

#include "lib/base/agent_name.h"

namespace agentuser::root::agents {

struct Secret {
  std::string value;
  /// It was stored for the gateway to add, so it stays outside even if its preset goes.
  bool is_key = false;
  /// Where a key was going to be sent when its owner stored it.
  std::string host;
};

/// By variable.
using Secrets = std::map<std::string, Secret>;

Secrets load_secrets(const AgentName& name);
/// Each variable with its host, and no value.
std::map<std::string, std::string> hosts_of(const Secrets& secrets);
/// With a `host` it is a key. The planner has checked `variable`. Throws on a bad value, without
/// repeating it. Hold the agent's lock for these two.
void store_secret(const AgentName& name, const std::string& variable, const std::string& value,
                  const std::optional<std::string>& host);
void forget_secret(const AgentName& name, const std::string& variable);

}  // namespace agentuser::root::agents
