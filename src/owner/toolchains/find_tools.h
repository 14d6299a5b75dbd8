#pragma once

#include "lib/presets/preset.h"
#include "lib/protocol/owner_tools.h"
#include "lib/protocol/toolchains.h"

namespace agentuser::owner::toolchains {

/// Finds the owner's programs and configuration, and decides what a sandbox gets of them. It reads
/// with the caller's rights, which must be the owner's.
FoundTools find_tools(const ToolsRequest& request, const std::vector<presets::Preset>& presets);

}  // namespace agentuser::owner::toolchains
