// Checks that this workstation can run agents, and says what to do if not. No check needs root.
#pragma once

#include "cli/doctor/finding.h"
#include "lib/protocol/replies.h"

namespace agentuser::cli::doctor {

/// This check is quick enough to run before every command.
Finding examine_systemd();
/// `ask_daemon` returns the reply of the daemon's Check method, or throws. `with_fix` says whether
/// it passes the option "fix".
std::vector<Finding> examine_workstation(const std::function<CheckReply()>& ask_daemon,
                                         bool with_fix);

}  // namespace agentuser::cli::doctor
