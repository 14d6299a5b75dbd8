// The part of a live plan that leads a sandbox to its bridge, and the bridge's rules.
#pragma once

#include "lib/protocol/planner.h"
#include "planner/sandbox_start.h"

namespace agentuser::planner {

/// The git settings, less what the other settings rule out.
GitSettings usable_git(const settings::Settings& settings);

/// `rules` has the owner's and the policy's denials.
void plan_bridge(const std::string& name, const settings::Settings& settings,
                 const SandboxStart& start, const GatewayConfig& rules, LivePlan& plan);

}  // namespace agentuser::planner
