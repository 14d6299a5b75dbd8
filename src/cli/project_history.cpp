#include "cli/project_history.h"

#include "cli/caller.h"
#include "cli/implied_name.h"
#include "cli/views/format.h"
#include "lib/protocol/history.h"
#include "owner/history/location.h"
#include "owner/history/report.h"

namespace agentuser::cli {
namespace {

namespace history = owner::history;

AgentRow named_agent(DaemonLink& daemon, const std::string& name) {
  const auto agents = callers_agents(daemon);
  const auto found = std::ranges::find(agents, name, &AgentRow::name);
  if (found == agents.end()) {
    const std::string advice =
        path_exists(name) ? "for the path, put -- before it"
        : parse_integer<int>(name)
            ? "for the step: agentuser undo --to " + name + ", or diff --step " + name
            : "in the project, leave the name out; a label follows -m";
    throw Error("you have no agent named '" + name + "', and a history is its owner's alone",
                advice, ErrorKind::kNotFound);
  }
  if (works_on_a_copy(daemon, name)) {
    throw Error(name + " works on a copy, which has no history",
                "agentuser diff " + name + ", or agentuser discard " + name, ErrorKind::kInvalid);
  }
  return *found;
}

}  // namespace

std::int64_t ProjectHistory::catch_up(history::KeeperRequest request) const {
  const auto reply = history::ask_keeper(directory, request, agent && agent->state != "stopped");
  if (reply && reply->stopped) {
    views::print_remark(views::format_remarks(
        "warning", {"the latest changes are not in the history: " + *reply->stopped}));
  }
  return reply ? reply->step : 0;
}

bool works_on_a_copy(DaemonLink& daemon, const std::string& name) {
  const auto status = daemon.call<BriefStatusReply>("Status", name, {{"brief", true}});
  return settings::settings_from_json(status.settings).share == ShareMode::kReview;
}

std::optional<std::string> history_directory_of(const std::string& project) {
  const std::string home = account_home();
  return history::has_store(home, project) ? std::optional(history::store_directory(home, project))
                                           : std::nullopt;
}

ProjectHistory find_history(DaemonLink& daemon, const std::optional<std::string>& name) {
  ProjectHistory found;
  const std::string here = caller_paths().cwd;
  if (name) found.agent = named_agent(daemon, *name);
  for (const AgentRow& agent : name ? std::vector<AgentRow>() : callers_agents(daemon)) {
    if (is_within(here, agent.project) && !works_on_a_copy(daemon, agent.name)) found.agent = agent;
  }
  const auto project =
      found.agent ? found.agent->project : history::project_with_store(account_home(), here);
  if (!project) {
    throw UsageError("NAME is required, because no agent has a history of this directory",
                     "cd to the project, or give a NAME from `agentuser list`");
  }
  const auto directory = history_directory_of(*project);
  if (!directory) {
    throw Error(*project + " has no history: history.size is off, or none could be recorded yet",
                "agentuser status " + found.agent.value().name, ErrorKind::kNotFound);
  }
  found.project = *project;
  found.directory = *directory;
  return found;
}

void report_lost_work(const std::string& project, const std::string& name, Time started) try {
  constexpr std::size_t kMostNamed = 8;
  const auto directory = history_directory_of(project);
  const auto reply = directory
                         ? history::ask_keeper(*directory, history::KeeperRequest::kRecord, false)
                         : std::nullopt;
  if (reply && reply->stopped && name.empty())
    views::print_remark("agentuser: the history has stopped: " + printable(*reply->stopped) + "\n");
  if (!reply || reply->last_change < started) return;
  const history::LostWork lost = history::Report(*directory, project).work_lost_since(started);
  if (lost.files.empty()) return;
  views::print_remark("agentuser: the agent deleted or overwrote work that git did not have: " +
                      views::format_some(lost.files, kMostNamed) + "\n  try: agentuser undo" +
                      (name.empty() ? "" : " " + name) +
                      (lost.step_before ? " --to " + std::to_string(*lost.step_before) : "") +
                      "\n");
} catch (const Error& error) {
  views::print_remark("agentuser: cannot read the history: " + describe(error) + "\n");
}

void expire_histories(DaemonLink& daemon) try {
  const std::string home = account_home();
  if (!path_exists(join_path(home, kHistoryDirectory))) return;
  std::vector<std::string> projects;
  for (const AgentRow& agent : callers_agents(daemon)) projects.push_back(agent.project);
  history::expire_stores(home, projects);
} catch (const Error& error) {
  views::print_remark("agentuser: cannot remove old histories: " + describe(error) + "\n");
}

}  // namespace agentuser::cli
