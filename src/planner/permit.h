// Fits an agent's settings under the policy, and under what the kernel can enforce.
#pragma once

#include "lib/protocol/planner.h"
#include "lib/settings/policy.h"

namespace agentuser::planner {

/// What the policy says about one agent's owner.
struct OwnerPolicy {
  settings::Policy policy;
  settings::Ceiling ceiling;
  settings::Machine machine;
};

/// Throws if the policy is invalid. A changed default does not alter what an existing agent shares,
/// nor end it early.
OwnerPolicy policy_for(const AgentFacts& agent);

/// Throws (kDenied) if the agent may not run with its stored settings.
settings::Settings effective_settings(const AgentFacts& agent, const OwnerPolicy& policy);

/// Throws (kDenied) if someone asked for a restriction that would be ignored.
void require_enforceable(const settings::Settings& settings, const settings::Ceiling& ceiling,
                         const Enforceable& can);

/// `lifetime` is the ceiling's, if it has one.
std::optional<Time> expiry_of(Time created, const settings::Settings& granted,
                              std::optional<std::chrono::seconds> lifetime);

/// A permit with no refusal and no expiry.
Permit permit_with(const settings::Settings& settings, const OwnerPolicy& policy);

Permit permit_for(const PermitRequest& request);

}  // namespace agentuser::planner
