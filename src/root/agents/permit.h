// What an agent may be and do at this moment: its settings under today's policy, owner and kernel.
#pragma once

#include "root/agents/agent_store.h"

namespace agentuser::root::agents {

/// The planner's answer, with the facts that it follows from. Later requests use the same facts, so
/// that a policy which changes meanwhile cannot give a sandbox half of each.
struct AgentPermit : Permit {
  AgentFacts facts;
};

Enforceable probe_enforceable();
AgentFacts facts_about(const Record& record, const Identity& owner, const ConfigFiles& policy);

/// Has a `refusal` if the agent may not run: of kind kDenied, unless the policy is invalid. It asks
/// the planner only if a fact has changed, and is refused if the planner is then down.
AgentPermit current_permit(Agent& agent);
/// As current_permit(), but throws the refusal.
AgentPermit require_permit(Agent& agent);

/// Throws (kDenied) unless the agent's disk limit, and those that its owner's other agents have in
/// force, add up to the ceiling at most.
void require_disk_under_ceiling(const AgentStore& store, const Record& record,
                                const Permit& permit);

}  // namespace agentuser::root::agents
