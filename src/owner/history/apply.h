// Carries out a plan in the project, as the owner, and through no symlink or mount.
#pragma once

#include "owner/history/plan.h"

namespace agentuser::owner::history {

/// Whether the plan has to change a directory that is still the agent's, and closed to the owner.
bool needs_hand_back(const tree::Trees& trees, const Plan& plan);

/// It can be repeated after a crash, with the same `staging_name`. A move whose path has changed
/// since the plan was made, or that fails, gets a hold. Returns the causes of the failures.
std::map<std::string, std::string> apply_plan(Store& store, const tree::Trees& trees, Plan& plan,
                                              const std::string& staging_name);

}  // namespace agentuser::owner::history
