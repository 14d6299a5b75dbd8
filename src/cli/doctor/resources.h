// What agents share with the people on the workstation, and can run out.
#pragma once

#include <vector>

#include "cli/doctor/finding.h"

namespace agentuser::cli::doctor {

std::vector<Finding> examine_resources();

}  // namespace agentuser::cli::doctor
