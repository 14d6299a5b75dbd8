// The daemon's answers as text for people. Pure: everything in them is escaped.
#pragma once

#include <ctime>
#include <vector>

#include "lib/protocol/log_event.h"
#include "lib/protocol/replies.h"

namespace agentuser::cli::views {

struct Viewer {
  /// Paths under it are shown with "~".
  std::string home;
  std::time_t now = 0;
};

/// What an agent can see and reach, from the answer to Create or Modify.
std::string format_access(const SummaryReply& summary, const Viewer& viewer);
/// The settings, mounts and unit properties of a dry run.
std::string format_plan(const SummaryReply& summary);
std::string format_agent_list(const std::vector<AgentRow>& agents, bool with_owners,
                              const Viewer& viewer);
std::string format_status(const StatusReply& status, const Viewer& viewer);
/// One of a status's logins, with its processes, after an empty line.
std::string format_login(const Login& login, const Viewer& viewer);
/// "-" where the kernel does not count it.
std::string memory_in_use(const Usage& usage);
std::string format_event(const LogEvent& event);
std::string format_secrets(const std::vector<SecretRow>& secrets);
/// Writes a "warning:" line for each warning, and a "check:" line for each flagged file.
std::string format_warnings(const std::vector<std::string>& warnings,
                            const std::vector<std::string>& flagged = {});
/// The rules that would have allowed what `events` show as denied. Not escaped.
std::vector<std::string> denied_rules(const std::vector<LogEvent>& events);
/// The hosts that `events` show as denied, and `allow_command RULE` for each that a rule would let
/// through. Empty if there are none.
std::string format_denials(const std::vector<LogEvent>& events, const std::string& allow_command);

}  // namespace agentuser::cli::views
