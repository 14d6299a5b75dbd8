#pragma once

#include "cli/daemon_link.h"

namespace agentuser::cli {

/// The typed paths, from the top of the project. They are relative to `current` if that is in the
/// project, and otherwise to its top. Empty means everything.
std::vector<std::string> paths_in_project(const std::vector<std::string>& typed,
                                          const std::string& project, const std::string& current);

/// The end of `run --rm` in `review`: shows the changes and, on a terminal, asks what to do with
/// them. False if some are left, so that the agent has to stay.
bool review_before_destroy(DaemonLink& daemon, const std::string& name);

}  // namespace agentuser::cli
