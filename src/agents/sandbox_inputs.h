// Gathers what a sandbox's plan is made from.
#pragma once

#include <vector>

#include "agents/terms.h"
#include "sandbox/mount_plan.h"

namespace agentuser {

/// Looks at the owner's tools, as the owner. `others` are the other agents' writable trees.
Survey survey_for(const Record& record, const Terms& terms, const std::vector<OtherTree>& others);

PlanInput plan_input_for(const Record& record, const Terms& terms, Survey survey);

}  // namespace agentuser
