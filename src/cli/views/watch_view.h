// Lays out the screen of `watch`. These functions do no I/O, and all text on the screen is escaped.
#pragma once

#include "cli/views/agent_views.h"
#include "lib/protocol/modes.h"
#include "owner/history/report.h"

namespace agentuser::cli::views {

struct WatchedAgent {
  /// This is the daemon's last reply to Status.
  StatusReply status;
  /// This is the mode from `status.settings`, parsed.
  NetworkMode network = NetworkMode::kNone;
  /// This is the average since the previous Status call. One full core is 100.
  std::optional<double> cpu_percent;
  /// These are its latest steps, the newest first.
  std::vector<owner::history::Step> steps;
};

struct WatchedEvent {
  std::string agent;
  LogEvent event;
};

/// A connection that waits for the owner's answer.
struct WaitingHost {
  std::string agent;
  Question question;

  bool operator==(const WaitingHost&) const = default;
};

struct WatchState {
  std::vector<WatchedAgent> agents;
  /// The oldest event comes first.
  std::vector<WatchedEvent> events;
  /// A key press answers the first of these.
  std::vector<WaitingHost> waiting;
  /// The first of `waiting` has been on the screen long enough to have been read.
  bool answerable = false;
  /// This line says what the last key did, or gives the last error.
  std::string remark;
};

/// Returns at most `rows` lines, none longer than `columns` characters.
std::vector<std::string> draw_watch(const WatchState& state, std::size_t rows, std::size_t columns,
                                    const Viewer& viewer);
/// Returns text such as "example.org:443" or "[2001:db8::1]:22".
std::string destination_of(const WaitingHost& waiting);

}  // namespace agentuser::cli::views
