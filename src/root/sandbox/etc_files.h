// A sandbox's /etc: the host's entries that development tools need, and generated ones.
#pragma once

#include "root/sandbox/mount_plan.h"

namespace agentuser::root::sandbox {

std::vector<Mount> plan_etc(const PlanInput& input);

}  // namespace agentuser::root::sandbox
