// An undo writes as the owner, so the keeper takes whatever it writes for the owner's own. Contents
// that the agent chose must therefore not come back where they would run a program for the owner.
#pragma once

#include "owner/history/repositories.h"

namespace agentuser::owner::history {

void hold_what_would_run(Store& store, const tree::Trees& trees, Repositories& repositories,
                         Plan& plan);

}  // namespace agentuser::owner::history
