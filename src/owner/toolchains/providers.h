// Where the owner's own programs send each key, which may be a company's gateway.
#pragma once

#include "lib/presets/preset.h"
#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// Fills in `providers` and `authorities`. Every preset counts, in use or not, since a key that is
/// meant for a company must never reach the public provider.
void find_providers(const Owner& owner, Carried& carried,
                    const std::vector<presets::Preset>& presets);

}  // namespace agentuser::owner::toolchains
