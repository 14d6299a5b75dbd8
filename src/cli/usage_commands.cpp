#include <unistd.h>

#include "cli/commands.h"
#include "cli/daemon_link.h"
#include "cli/views/format.h"
#include "cli/views/usage_views.h"
#include "lib/base/agent_name.h"
#include "lib/base/credentials.h"
#include "lib/settings/quantities.h"

namespace agentuser::cli {
namespace {

Time parse_since(const std::string& text) {
  const std::string word = to_lower(trim(text));
  const Time now = current_time();
  const auto* period = std::ranges::find(kPeriodNames, word == "today" ? "day" : word);
  if (period != kPeriodNames.end())
    return start_of(static_cast<Period>(period - kPeriodNames.begin()), now);
  if (word == "yesterday") return start_of(Period::kDay, now, -1);
  if (const auto time = views::parse_rfc3339(text)) return Time(std::chrono::seconds(*time));
  std::tm date{.tm_isdst = -1};
  const char* rest = ::strptime(word.c_str(), "%F", &date);
  // Noon is in the same day for the daemon, even if the caller's zone is some hours off.
  date.tm_hour = 12;
  if (rest != nullptr && *rest == '\0') return Time(std::chrono::seconds(std::mktime(&date)));
  try {
    return now - settings::parse_duration(text);
  } catch (const Error&) {
    throw UsageError("--since takes a day or a length of time, not " + settings::quote_input(text),
                     "write it like 7d or 2026-03-01, or give today, week or month");
  }
}

Json usage_since(DaemonLink& daemon, Time since, bool all) {
  const auto microseconds = std::max<std::int64_t>(since.time_since_epoch().count(), 0);
  return daemon.call("Usage", "", {{"all", all}, {"since", microseconds}});
}

Json rows_named(const Json& rows, const std::string& name) {
  Json named = Json::array();
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(named),
               [&](const Json& row) { return row.at("name") == name; });
  return named;
}

Json usage_of_agent(DaemonLink& daemon, Time since, const std::string& name) {
  Json rows = rows_named(usage_since(daemon, since, ::geteuid() == 0), name);
  // An administrator may name another person's agent.
  if (rows.empty() && find_user(AgentName(name).user()))
    rows = rows_named(usage_since(daemon, since, true), name);
  if (rows.empty()) {
    throw Error("there is no agent named " + name + ", and none used anything in that time",
                "agentuser usage", ErrorKind::kNotFound);
  }
  return rows;
}

}  // namespace

int usage_command(const Invocation& invocation) {
  const Time since = invocation.since ? parse_since(*invocation.since) : Time();
  DaemonLink daemon;
  const Json rows = invocation.name ? usage_of_agent(daemon, since, *invocation.name)
                                    : usage_since(daemon, since, invocation.all);
  if (invocation.json) {
    views::print_json(rows);
  } else if (!rows.empty()) {
    views::print_result(views::format_usage(decode_reply<std::vector<UsageRow>>(rows)));
  } else if (::isatty(STDOUT_FILENO) != 0) {
    views::print_result(invocation.all
                            ? "No agent has used anything.\n"
                            : "No agent of yours has used anything. For everyone's, add --all.\n");
  }
  return 0;
}

int metrics_command(const Invocation& invocation) {
  const bool all = invocation.all || ::geteuid() == 0;
  std::optional<views::Metrics> metrics;
  try {
    DaemonLink daemon;
    metrics = {daemon.call<std::vector<AgentRow>>("List", "", {{"all", all}}),
               decode_reply<std::vector<UsageRow>>(
                   usage_since(daemon, start_of(Period::kMonth, current_time()), all)),
               daemon.call<CheckReply>("Check", "", {})};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailed) throw;
    // That the daemon is down is itself the figure that a collector needs.
    views::print_remark("agentuser: " + describe(error) + "\n");
  }
  views::print_result(views::format_metrics(metrics));
  return 0;
}

}  // namespace agentuser::cli
