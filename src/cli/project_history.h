// Finds the history that a command means, and looks after the caller's histories.
#pragma once

#include "cli/daemon_link.h"
#include "lib/base/clock.h"
#include "owner/history/keeper_link.h"

namespace agentuser::cli {

struct ProjectHistory {
  std::string project;
  std::string directory;
  /// The agent that works in the project itself. There is none after `run --rm`.
  std::optional<AgentRow> agent;

  /// Has a running keeper record every change so far, and warns if it cannot. Returns the step that
  /// this ended, or 0.
  std::int64_t catch_up(owner::history::KeeperRequest request) const;
};

bool works_on_a_copy(DaemonLink& daemon, const std::string& name);
/// Without a name, it is that of the working directory. Throws if there is none.
ProjectHistory find_history(DaemonLink& daemon, const std::optional<std::string>& name);
/// Empty if the caller has no history of the project.
std::optional<std::string> history_directory_of(const std::string& project);

// These two report their own failures, which are not those of the command that calls them.

/// Says what the agent has deleted or overwritten since `started` that git did not have. `name` is
/// empty for an agent that is about to go.
void report_lost_work(const std::string& project, const std::string& name, Time started);
void expire_histories(DaemonLink& daemon);

}  // namespace agentuser::cli
