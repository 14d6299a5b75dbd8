// Carries out a mount plan, as root, in a new mount namespace.
#pragma once

#include "lib/protocol/sandbox_plan.h"

namespace agentuser::root::init {

/// Builds the root over `staging`, makes it this namespace's only tree, and applies the covers.
void enter_new_root(const SandboxPlan& plan, std::vector<Fd> owner_mounts,
                    const std::string& staging);

}  // namespace agentuser::root::init
