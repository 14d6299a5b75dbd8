// One agent's events, read back from the journal.
#pragma once

#include "lib/protocol/planner.h"

namespace agentuser::planner {

/// A LogReply, as JSON text.
Opaque log_report(const LogRequest& query);

}  // namespace agentuser::planner
