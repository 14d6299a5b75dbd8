// What a layer needs in /etc and /var for apt and dpkg to work, beyond what any sandbox shows.
#pragma once

#include "lib/protocol/layer.h"

namespace agentuser::planner {

LayerSeed plan_layer_seed(const SeedRequest& request);

}  // namespace agentuser::planner
