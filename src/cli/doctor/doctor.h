// Whether this workstation can run agents, and what to do if not. Nothing here needs root.
#pragma once

#include <functional>
#include <vector>

#include "cli/doctor/finding.h"
#include "lib/protocol/replies.h"

namespace agentuser::cli::doctor {

/// Quick enough to precede every command.
Finding examine_systemd();
/// `ask_daemon` returns the answer of the daemon's Check method, or throws. `with_fix` says that it
/// asks with the option "fix".
std::vector<Finding> examine_workstation(const std::function<CheckReply()>& ask_daemon,
                                         bool with_fix);

}  // namespace agentuser::cli::doctor
