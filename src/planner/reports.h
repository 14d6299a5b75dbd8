// The results of the daemon's methods that describe an agent, as JSON text.
#pragma once

#include "lib/protocol/planner.h"

namespace agentuser::planner {

Opaque status_report(const StatusRequest& request);
Opaque brief_status_report(const BriefStatusRequest& request);
/// What an agent can see and reach, after `create` or `modify`.
Opaque summary_report(const SummaryRequest& request);
Opaque files_report(const FilesRequest& request);

}  // namespace agentuser::planner
