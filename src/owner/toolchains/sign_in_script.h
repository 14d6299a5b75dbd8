// The commands with which a program's wrapper finds the sign-in that the owner's agents share.
#pragma once

#include "lib/presets/preset.h"

namespace agentuser::owner::toolchains {

/// `commands` are the preset's own for that program. They may read and set $signed_in and $has_key.
std::string with_sign_in(const std::string& preset, const presets::SignIn& sign_in,
                         const std::string& commands, bool is_shared);

}  // namespace agentuser::owner::toolchains
