// Finds mistakes in the policy and the presets, including those that parsing does not catch.
#pragma once

#include <vector>

#include "cli/doctor/finding.h"

namespace agentuser::cli::doctor {

/// Both results begin with the finding "policy". The first function is for a file that is not
/// installed yet.
std::vector<Finding> examine_policy_file(const std::string& path);
std::vector<Finding> examine_installed_policy();

}  // namespace agentuser::cli::doctor
