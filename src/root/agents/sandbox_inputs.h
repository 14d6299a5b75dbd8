// Gathers what a sandbox's plan is made from.
#pragma once

#include "root/agents/permit.h"
#include "root/sandbox/mount_plan.h"

namespace agentuser::root::agents {

/// Looks at the owner's tools, as the owner. `others` are the other agents' writable trees.
FoundTools find_owner_tools(const Record& record, const AgentPermit& permit,
                            const std::vector<OtherTree>& others);
/// An OwnerTools for no agent in particular, of which only the providers are of use.
Opaque find_owner_providers(const Identity& owner, std::map<std::string, std::string> environment,
                            std::vector<std::string> untrusted);
/// Call with the agent's lock held. A failure is only logged, and leaves the earlier home files.
void store_owner_tools(const AgentName& name, const FoundTools& found);
/// Returns once the sandbox that is starting has written the stored files to the agent's home.
void await_home_files(const AgentName& name);
/// The OwnerTools that were last stored, or empty.
Opaque stored_owner_tools(const AgentName& name);

std::vector<sandbox::SystemEntry> find_system_view(const AgentPermit& permit);
/// What the planner last found out about the system, or empty.
Opaque stored_system_survey();

/// Without the keeper's `stored` state, the plan has no covers and is not fit to start.
sandbox::PlanInput plan_input_for(const Record& record, const AgentPermit& permit,
                                  const Opaque& tools, std::vector<sandbox::SystemEntry> system,
                                  std::optional<StoredKeeperState> stored);

}  // namespace agentuser::root::agents
