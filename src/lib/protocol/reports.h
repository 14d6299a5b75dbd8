// The results of the daemon's D-Bus methods that the planner writes, and root passes on unread. As
// in replies.h, the members' names are public JSON keys.
#pragma once

#include "lib/protocol/left_out.h"
#include "lib/protocol/replies.h"
#include "lib/protocol/usage.h"

namespace agentuser::inline protocol {

struct PublishedPort {
  std::uint16_t inside = 0;
  std::uint16_t outside = 0;

  AGENTUSER_FIELDS(inside, outside)
};

/// The connections to one host and port that are open now.
struct OpenConnections {
  std::string host;
  std::uint16_t port = 0;
  std::uint64_t count = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;

  AGENTUSER_FIELDS(host, port, count, bytes_sent, bytes_received)
};

/// What the agent can use of its owner's.
struct Lent {
  /// The URLs that it reaches with the owner's credentials.
  std::vector<std::string> remotes;
  /// The presets whose sign-in it shares with the owner's other agents.
  std::vector<std::string> sign_ins;

  AGENTUSER_FIELDS(remotes, sign_ins)
};

/// What the agent says that it has installed as root, and what of that a rebuild has lost.
struct LayerPackages {
  std::vector<std::string> installed;
  std::vector<std::string> missing;

  AGENTUSER_FIELDS(installed, missing)
};

struct StatusReply : AgentRow {
  using Extends = AgentRow;
  Json settings;
  std::map<std::string, bool> enforced;
  std::vector<Login> logins;
  std::vector<PublishedPort> ports;
  std::vector<std::string> warnings;
  std::vector<std::string> flagged;
  /// Absent while the owner's set-up has not been looked at.
  std::optional<std::vector<LeftOut>> left_out;
  std::optional<Lent> lent;
  std::optional<std::vector<OpenConnections>> connections;
  std::optional<std::vector<BudgetRow>> budgets;
  std::optional<LayerPackages> packages;

  AGENTUSER_FIELDS(settings, enforced, logins, ports, warnings, flagged, left_out, lent,
                   connections, budgets, packages)
};

/// Status with the option "brief".
struct BriefStatusReply {
  std::string project;
  Json settings;
  std::vector<std::string> flagged;
  /// Why the history is not being recorded.
  std::optional<std::string> history_stopped;
  /// That of GatewayCounts, if the sandbox runs and has one.
  std::optional<std::int64_t> last_denial;

  AGENTUSER_FIELDS(project, settings, flagged, history_stopped, last_denial)
};

/// Create and Modify.
struct SummaryReply : AgentRow {
  using Extends = AgentRow;
  bool created = false;
  Json settings;
  std::map<std::string, bool> enforced;
  std::vector<std::string> presets;
  std::vector<std::string> writable;
  std::vector<std::string> read_only;
  std::vector<std::string> hidden;
  std::vector<std::string> protected_;
  std::vector<std::string> hosts;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::optional<DryRunPlan> plan;
  /// For Modify: the sandbox was stopped, or it runs on with its old view.
  std::optional<bool> stopped;
  std::optional<bool> restart_needed;
  std::optional<std::vector<LeftOut>> left_out;
  std::optional<Lent> lent;

  AGENTUSER_FIELDS(created, settings, enforced, presets, writable, read_only, hidden, protected_,
                   hosts, notes, warnings, plan, stopped, restart_needed, left_out, lent)
};

struct LogReply {
  /// Each has "time", "event" and "message", and further keys that depend on its kind.
  std::vector<Json> events;
  std::string cursor;

  AGENTUSER_FIELDS(events, cursor)
};

}  // namespace agentuser::inline protocol
