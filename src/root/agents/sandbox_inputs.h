// Gathers what a sandbox's plan is made from.
#pragma once

#include "root/agents/permit.h"
#include "root/sandbox/mount_plan.h"

namespace agentuser::root::agents {

/// Looks at the owner's tools, as the owner, and returns an OwnerTools. `others` are the other
/// agents' writable trees.
Opaque find_owner_tools(const Record& record, const AgentPermit& permit,
                        const std::vector<OtherTree>& others);

/// Without the keeper's `stored` state, the plan has no covers and is not fit to start.
sandbox::PlanInput plan_input_for(const Record& record, const AgentPermit& permit,
                                  const Opaque& tools, std::optional<StoredKeeperState> stored);

}  // namespace agentuser::root::agents
