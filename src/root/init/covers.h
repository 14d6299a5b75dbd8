// Which of the planner's covers init will mount.
#pragma once

#include "lib/base/files.h"
#include "lib/base/system_paths.h"
#include "lib/protocol/cover.h"
#include "lib/protocol/sandbox_plan.h"

namespace agentuser::root::init {

/// A cover inside a shared tree can only take access from the agent. Elsewhere it could change what
/// root's own processes see inside, so there it may only hide what the owner could have mounted.
inline bool may_apply(const Cover& cover, const SandboxPlan& plan) {
  if (!is_placeable(cover.path, AgentName(plan.name))) return false;
  return cover.kind == CoverKind::kHide ||
         std::ranges::any_of(plan.mounts, [&](const Mount& mount) {
           return mount.kind == MountKind::kOwner && is_within(cover.path, mount.target);
         });
}

}  // namespace agentuser::root::init
