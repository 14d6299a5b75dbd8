#include <unistd.h>

#include "cli/caller.h"
#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/implied_name.h"
#include "cli/review_commands.h"
#include "cli/views/format.h"

namespace agentuser::cli {
namespace {

/// List leaves this out, since it takes a walk through each home and `stop --all` must not wait.
void add_disk_use(Json& agents, DaemonLink& daemon) {
  const Json options{{"all", true}, {"since", current_time().time_since_epoch().count()}};
  std::map<std::string, std::uint64_t> bytes;
  for (const UsageRow& row : daemon.call<std::vector<UsageRow>>("Usage", "", options))
    bytes[row.name] += row.disk_bytes;
  for (Json& agent : agents) agent["usage"]["disk_bytes"] = bytes[agent.at("name")];
}

}  // namespace

int list_command(const Invocation& invocation) {
  DaemonLink daemon;
  Json agents = daemon.call("List", "", {{"all", invocation.all}});
  if (invocation.all) add_disk_use(agents, daemon);
  if (invocation.json) {
    views::print_json(agents);
  } else if (!agents.empty()) {
    views::print_result(views::format_agent_list(decode_reply<std::vector<AgentRow>>(agents),
                                                 invocation.all, caller_view()));
  } else if (::isatty(STDOUT_FILENO) != 0) {
    views::print_result("No agents. In a project's directory, run: agentuser create NAME\n");
  }
  return 0;
}

int status_command(const Invocation& invocation) {
  const std::string& name = invocation.name.value();
  DaemonLink daemon;
  Json json = daemon.call("Status", name, {});
  const auto status = decode_reply<StatusReply>(json);
  // Only the owner can read the changes. Root would have to become the owner for good.
  const bool can_count =
      settings::settings_from_json(status.settings).share == ShareMode::kReview &&
      is_callers_agent(daemon, name);
  const auto waiting = can_count ? count_waiting_changes(daemon, name) : std::nullopt;
  if (waiting) json["waiting_changes"] = *waiting;
  views::print_result(invocation.json ? dump_json(json, 2) + "\n"
                                      : views::format_status(status, caller_view(), waiting));
  return 0;
}

int log_command(const Invocation& invocation) {
  constexpr int kLongestWaitSeconds = 20;
  DaemonLink daemon;
  Json options{{"limit", invocation.lines}};
  for (;;) {
    const auto log = daemon.call<LogReply>("Log", invocation.name.value(), options);
    std::string text;
    for (const Json& event : log.events) {
      text += invocation.json ? dump_json(event) + "\n"
                              : views::format_event(decode_reply<LogEvent>(event));
    }
    views::print_result(text);
    if (!invocation.follow) return 0;
    options.erase("limit");
    options["wait"] = kLongestWaitSeconds;
    if (!log.cursor.empty()) options["after"] = log.cursor;
  }
}

}  // namespace agentuser::cli
