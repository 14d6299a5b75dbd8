// Formats the daemon's replies as text for people. These functions do no I/O, and escape all text
// from a reply.
#pragma once

#include "lib/protocol/log_event.h"
#include "lib/protocol/reports.h"

namespace agentuser::cli::views {

struct Viewer {
  /// Paths under the home are shown with "~".
  std::string home;
  std::time_t now = 0;
};

/// Describes what an agent can see and reach, from the reply to Create or Modify.
std::string format_access(const SummaryReply& summary, const Viewer& viewer);
/// Lists the settings, mounts and unit properties of a dry run.
std::string format_plan(const SummaryReply& summary);
std::string format_agent_list(const std::vector<AgentRow>& agents, bool with_owners,
                              const Viewer& viewer);
std::string format_status(const StatusReply& status, const Viewer& viewer,
                          std::optional<std::size_t> waiting_changes = {});
std::string describe_connections(const OpenConnections& open);
/// Describes one login and its processes, after an empty line.
std::string format_login(const Login& login, const Viewer& viewer);
/// Returns "-" if the kernel does not count memory.
std::string memory_in_use(const Usage& usage);
std::string format_event(const LogEvent& event);
std::string format_secrets(const std::vector<SecretRow>& secrets);
/// Writes a "warning:" line for each warning, and a "check:" line for each flagged file.
std::string format_warnings(const std::vector<std::string>& warnings,
                            const std::vector<std::string>& flagged = {});
/// Returns the rules that would have allowed the denied connections. They are not escaped.
std::vector<std::string> denied_rules(const std::vector<LogEvent>& events);
/// Names the denied hosts, and suggests `allow_command RULE` for each that a rule would let
/// through. Returns "" if none was denied.
std::string format_denials(const std::vector<LogEvent>& events, const std::string& allow_command);

/// Names what the sandbox does not get of the owner's set-up, and how to bring it in.
std::string format_left_out(const std::optional<std::vector<LeftOut>>& groups);

}  // namespace agentuser::cli::views
