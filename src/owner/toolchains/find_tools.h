#pragma once

#include "lib/presets/preset.h"
#include "lib/protocol/owner_tools.h"
#include "lib/protocol/toolchains.h"

namespace agentuser::owner::toolchains {

/// The whole survey. It reads with the caller's rights, which must be the owner's.
OwnerTools find_tools(const ToolsRequest& request, const std::vector<presets::Preset>& presets);

}  // namespace agentuser::owner::toolchains
