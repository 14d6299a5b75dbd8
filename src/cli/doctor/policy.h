// What can be wrong with a policy or a preset that is valid as a file.
#pragma once

#include <vector>

#include "cli/doctor/finding.h"

namespace agentuser::cli::doctor {

/// Each begins with the finding "policy". The first is for a file that is not installed yet.
std::vector<Finding> examine_policy_file(const std::string& path);
std::vector<Finding> examine_installed_policy();

}  // namespace agentuser::cli::doctor
