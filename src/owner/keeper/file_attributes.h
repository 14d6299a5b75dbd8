// Changes the mode or the times of one of the owner's files for the agent, in `acl`, where the
// kernel lets only the owner do that.
#pragma once

#include "owner/keeper/agent_requests.h"
#include "owner/scan/tree_scanner.h"

namespace agentuser::owner::keeper {

/// Returns 0 or an errno value. The scanner has seen every change that came before the request.
int change_attributes(const AgentRequest& request, scan::TreeScanner& scanner);

}  // namespace agentuser::owner::keeper
