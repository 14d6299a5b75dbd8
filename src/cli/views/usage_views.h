// What agents have used, for people and for Prometheus. These functions do no I/O, and escape all
// text from a reply.
#pragma once

#include "lib/protocol/replies.h"
#include "lib/protocol/usage.h"

namespace agentuser::cli::views {

struct Metrics {
  std::vector<AgentRow> agents;
  /// Since the month began.
  std::vector<UsageRow> usage;
  CheckReply check;
};

/// An owner's rows are together, and several are followed by their total.
std::string format_usage(const std::vector<UsageRow>& usage);
/// Prometheus's text format. No value means that the daemon does not answer.
std::string format_metrics(const std::optional<Metrics>& metrics);

}  // namespace agentuser::cli::views
