// Root's part in giving an agent its layer: it opens three things, and leaves the rest to
// agentuser-layer, which runs as the agent.
#pragma once

#include "lib/protocol/sandbox_plan.h"

namespace agentuser::root::init {

struct LayerParts {
  /// Call it before leaving the host's namespaces.
  static LayerParts open(const SandboxPlan& plan);

  /// Call it in the finished sandbox, before the filter is installed. Returns the socket on which
  /// agentuser-layer sends its result.
  [[nodiscard]] Fd start(const SandboxPlan& plan) const;

  /// As in LayerStart.
  Fd users;
  Fd directory;
  Fd seed;
};

}  // namespace agentuser::root::init
