// Whether this workstation can run agents, and what to do if not. Nothing here needs root.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"
#include "doctor/finding.h"

namespace agentuser {

/// Quick enough to precede every command.
Finding examine_systemd();
/// `ask_daemon` returns the answer of the daemon's Check method, or throws.
std::vector<Finding> examine_workstation(const std::function<Json()>& ask_daemon);

}  // namespace agentuser
