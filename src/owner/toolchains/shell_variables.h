// The variables of the owner's shell, and the shell itself.
#pragma once

#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// Passes on those that change what a tool does, with the files that they name, and names the
/// others. A variable that a preset has set stays as it is.
void carry_variables(const Owner& owner, Carried& carried);

/// Sets SHELL, which names the interactive shell.
void choose_shell(const Owner& owner, Carried& carried);

}  // namespace agentuser::owner::toolchains
