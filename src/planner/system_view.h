// What every sandbox is shown of /etc and /var/lib, and what the policy adds.
#pragma once

#include "lib/protocol/left_out.h"
#include "lib/protocol/planner.h"

namespace agentuser::planner {

/// Surveys the system again only if it has changed since the survey in the request.
SystemView plan_system_view(const SystemViewRequest& request);

/// What the survey held back, apart from what the policy's `expose` shows.
std::vector<LeftOut> left_out_of_system(const Opaque& survey,
                                        const std::vector<std::string>& expose);

}  // namespace agentuser::planner
