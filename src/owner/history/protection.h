// An undo writes as the owner, so the keeper takes whatever it writes for the owner's own. Where a
// file would run a program for the owner, only a version that the guard has vouched for may come
// back.
#pragma once

#include "owner/history/repositories.h"

namespace agentuser::owner::history {

void hold_what_would_run(Store& store, const tree::Trees& trees, Repositories& repositories,
                         Plan& plan);

}  // namespace agentuser::owner::history
