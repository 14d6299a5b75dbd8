// What an owner's change to an agent's settings comes to.
#pragma once

#include "lib/protocol/planner.h"

namespace agentuser::planner {

ProposedSettings propose_settings(const ProposalRequest& request);

}  // namespace agentuser::planner
