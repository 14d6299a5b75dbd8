// The turns between an owner and their agent. A login finds the owner's changes shared and guarded,
// and once the agent's last process has ended, the owner finds the agent's files theirs.
#pragma once

#include "root/agents/agent_store.h"

namespace agentuser::root::agents {

/// For a login that has its scope. Waits a little for the keeper to catch up, and never fails.
void begin_turn(Agent& agent);
/// Hands the agent's files back, if it has had a login since the last time and has no process now.
/// False if that is still to do. Takes the agent's lock.
bool end_turn_if_idle(Agent& agent);
/// For a sandbox that has just been stopped. Hold the agent's lock.
void end_stopped_turn(const Record& record);

}  // namespace agentuser::root::agents
