// The instructions that an agent program reads in every project.
#pragma once

#include "lib/presets/preset.h"
#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// Carries the owner's, with the files that they import, and adds a note about the sandbox.
void add_instructions(const Owner& owner, Carried& carried,
                      const presets::Instructions& instructions);

}  // namespace agentuser::owner::toolchains
