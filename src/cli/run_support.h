// What `run` and `learn` both need before and after they run a command in a sandbox.
#pragma once

#include "cli/daemon_link.h"
#include "lib/protocol/log_event.h"

namespace agentuser::cli {

/// Returns `current` if the agent shares it, and otherwise the project. Some directories that are
/// not shared exist in the sandbox too, but they are empty there.
std::string starting_directory(const std::string& project, std::vector<std::string> writable,
                               const std::string& current);

/// Returns the time in the form that `try_read_events` takes.
std::int64_t microseconds_now();

/// Returns the events from `since` on, or none if the call fails: an error here must not replace
/// the command's status.
std::vector<LogEvent> try_read_events(DaemonLink& daemon, const std::string& name,
                                      std::int64_t since);

}  // namespace agentuser::cli
