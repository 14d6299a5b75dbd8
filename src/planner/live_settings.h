// The gateway's rules, the address filter and the login environment of a running sandbox.
#pragma once

#include "lib/protocol/planner.h"

namespace agentuser::planner {

LivePlan plan_live(const LiveRequest& request);

}  // namespace agentuser::planner
