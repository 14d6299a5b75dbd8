// The part of an agent's settings that can change under a running sandbox, with its secrets in
// place.
#pragma once

#include "root/agents/permit.h"
#include "root/agents/secrets.h"

namespace agentuser::root::agents {

struct LiveSettings {
  Limits limits;
  Limits owner_limits;
  /// In the modes that have one.
  std::optional<GatewayConfig> gateway;
  /// For the gateway's unit or, in `host` mode, the agent's slice.
  std::vector<std::string> denied_ranges;
  /// The contents of the sandbox's view directory, by name.
  std::map<std::string, std::string> view;
  /// As in LivePlan.
  Opaque bridge;
  bool has_bridge = false;

  /// The AgentFacts that these follow from.
  Opaque facts;

  bool operator==(const LiveSettings&) const = default;
};

/// A key that a preset knows, or once knew, goes to the gateway or nowhere: it never enters the
/// sandbox. Any other secret becomes a variable.
void place_secrets(Secrets secrets, LivePlan& plan);

LiveSettings live_settings_of(const AgentPermit& permit, LivePlan plan, Secrets secrets);

}  // namespace agentuser::root::agents
