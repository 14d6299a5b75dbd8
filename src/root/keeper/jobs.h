// The single jobs that the daemon asks for. Each starts as root.
#pragma once

#include <string>

namespace agentuser::root::keeper {

/// Reads the request from stdin, and returns the exit status.
int serve_keeper_job(const std::string& name);

}  // namespace agentuser::root::keeper
