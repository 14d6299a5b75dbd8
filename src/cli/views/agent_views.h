// The daemon's answers as text for people. Pure: everything in them is escaped.
#pragma once

#include <ctime>
#include <vector>

#include "lib/protocol/json.h"

namespace agentuser::cli::views {

struct Viewer {
  /// Paths under it are shown with "~".
  std::string home;
  std::time_t now = 0;
};

/// What an agent can see and reach, from the answer to Create or Modify.
std::string format_access(const Json& summary, const Viewer& viewer);
/// The settings, mounts and unit properties of a dry run.
std::string format_plan(const Json& summary);
std::string format_agent_list(const Json& agents, bool with_owners, const Viewer& viewer);
std::string format_status(const Json& status, const Viewer& viewer);
/// One of a status's logins, with its processes, after an empty line.
std::string format_login(const Json& login, const Viewer& viewer);
/// "-" where the kernel does not count it.
std::string memory_in_use(const Json& agent);
std::string format_event(const Json& event);
std::string format_secrets(const Json& secrets);
/// The "warnings" and "flagged" of any answer.
std::string format_warnings(const Json& answer);
/// The rules that would have allowed what `events` show as denied. Not escaped.
std::vector<std::string> denied_rules(const Json& events);
/// The hosts that `events` show as denied, and `allow_command RULE` for each that a rule would let
/// through. Empty if there are none.
std::string format_denials(const Json& events, const std::string& allow_command);

}  // namespace agentuser::cli::views
