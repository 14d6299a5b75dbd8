// Keeps a layer level with the workstation. The caller is root inside, and sees the plain sandbox.
#pragma once

#include "inside/layer/directories.h"

namespace agentuser::inside::layer {

/// Makes the base again if the sandbox's /etc, its /var/lib or the seed has changed. It leaves out
/// `exposed`.
void refresh_base(const LayerStart& start);
/// If the workstation's packages have changed, drops the agent's and marks them as pending.
void drop_outdated_packages();

}  // namespace agentuser::inside::layer
