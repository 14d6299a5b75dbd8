// Configures git inside a sandbox as the owner's is, but for their keys and credential helpers.
#pragma once

#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// Fills in `gitconfig`, and carries the files that it names and what ssh knows of the remotes.
void carry_git_config(const Owner& owner, Carried& carried);

}  // namespace agentuser::owner::toolchains
