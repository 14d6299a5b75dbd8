// The screen of `watch`. Pure: everything on it is escaped.
#pragma once

#include <optional>

#include "cli/views/agent_views.h"
#include "lib/protocol/modes.h"

namespace agentuser::cli::views {

struct WatchedAgent {
  /// The daemon's last answer to Status.
  StatusReply status;
  /// The mode in `status.settings`.
  NetworkMode network = NetworkMode::kNone;
  /// Over the last interval; 100 is one core.
  std::optional<double> cpu_percent;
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
  /// Oldest first.
  std::vector<WatchedEvent> events;
  /// The first is the one that a key answers.
  std::vector<WaitingHost> waiting;
  /// Whether the first has been on the screen long enough to have been read.
  bool answerable = false;
  /// What the last key did, or the last error.
  std::string remark;
};

/// At most `rows` lines, none longer than `columns` characters.
std::vector<std::string> draw_watch(const WatchState& state, std::size_t rows, std::size_t columns,
                                    const Viewer& viewer);
/// "example.org:443" or "[2001:db8::1]:22".
std::string destination_of(const WaitingHost& waiting);

}  // namespace agentuser::cli::views
