// Chooses an agent's uid and its private ids, so that no two agents share one. The caller holds the
// store's claims until the record is saved.
#pragma once

#include "root/agents/agent_store.h"

namespace agentuser::root::agents {

/// The uid for a new agent. It changes nothing.
uid_t choose_uid(const ProposedSettings& settings, const AgentStore& store);
/// Gives `record` its private ids if it needs them and has none.
void assign_private_ids(Record& record, const ProposedSettings& settings, const AgentStore& store);

}  // namespace agentuser::root::agents
