// Lays the layer over the sandbox, in a mount namespace that belongs to root inside.
#pragma once

#include "inside/layer/directories.h"

namespace agentuser::inside::layer {

/// Detached mounts, each with its place, parents first.
using Placed = std::vector<std::pair<std::string, Fd>>;

/// Copies of the sandbox's mounts that the layer is going to lie over, and that have to stay in
/// view. Call it before the layer's directory is mounted.
Placed keep_sandbox_mounts(const LayerStart& start);
/// Afterwards the layer's directory is out of reach, and this process must start no program.
void mount_layer(const LayerStart& start, Placed kept);

}  // namespace agentuser::inside::layer
