// A sandbox's /etc: the host's entries that development tools need, and generated ones.
#pragma once

#include <vector>

#include "sandbox/mount_plan.h"

namespace agentuser {

std::vector<Mount> plan_etc(const PlanInput& input);

}  // namespace agentuser
