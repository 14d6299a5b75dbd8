// Configures git inside a sandbox, with the owner's name and preferences but none of their keys or
// helpers.
#pragma once

#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// Fills in `gitconfig`, and adds the global ignore file and any notes.
void carry_git_config(const Owner& owner, OwnerTools& tools);

}  // namespace agentuser::owner::toolchains
