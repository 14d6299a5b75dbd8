#pragma once

#include "lib/protocol/sandbox_plan.h"

namespace agentuser::root::init {

/// Opens each of the owner's paths with the owner's rights, and each store with the agent's, as a
/// detached mount. It also opens whatever else needs an id mapping. The result lines up with
/// `plan.mounts`, and is empty for the other entries and for an optional path that is missing.
std::vector<Fd> open_owner_paths(const SandboxPlan& plan);

}  // namespace agentuser::root::init
