#include "cli/implied_name.h"

#include <unistd.h>

#include "cli/caller.h"
#include "lib/base/agent_name.h"
#include "lib/base/credentials.h"
#include "lib/base/files.h"
#include "owner/history/location.h"

namespace agentuser::cli {
namespace {

constexpr char kNoAgentHere[] = "none of your agents has this directory in its project";

const AgentRow* find_agent_in(const std::vector<AgentRow>& agents, const std::string& directory) {
  std::vector<const AgentRow*> found;
  for (const AgentRow& agent : agents) {
    if (is_within(directory, agent.project)) found.push_back(&agent);
  }
  const auto is_fork = [](const AgentRow* agent) { return agent->fork_of.has_value(); };
  if (!std::ranges::all_of(found, is_fork)) std::erase_if(found, is_fork);
  if (found.size() <= 1) return found.empty() ? nullptr : found.front();
  std::vector<std::string> names;
  for (const AgentRow* agent : found) names.push_back(agent->name);
  throw UsageError("NAME is required, because this project has several agents",
                   "give one of: " + join(names, ", "));
}

/// Returns a further next step if an agent's project is missing, since the caller may be standing
/// in its new place.
std::string advice_on_moved_project(const std::vector<AgentRow>& agents) {
  for (const AgentRow& agent : agents) {
    if (::access(agent.project.c_str(), F_OK) == 0 || errno != ENOENT) continue;
    return "; or, if " + agent.project + " has moved: agentuser modify " + agent.name +
           " --project DIR";
  }
  return "";
}

bool lacks_name(const Invocation& invocation) {
  constexpr std::array kNeedNoLookup{Verb::kRun,   Verb::kList,   Verb::kWatch,      Verb::kDoctor,
                                     Verb::kLogin, Verb::kLogout, Verb::kPrint,      Verb::kHistory,
                                     Verb::kUndo,  Verb::kRedo,   Verb::kCheckpoint, Verb::kReclaim,
                                     Verb::kUsage, Verb::kMetrics};
  return !invocation.name && !invocation.group &&
         (!invocation.all || invocation.verb == Verb::kDiff) &&
         std::ranges::count(kNeedNoLookup, invocation.verb) == 0;
}

/// The account is looked up too, because an administrator may name another person's agent.
bool names_an_agent(const std::string& word, const std::vector<AgentRow>& agents) {
  return std::ranges::count(agents, word, &AgentRow::name) != 0 ||
         (AgentName::is_valid(word) && find_user(AgentName(word).user()));
}

}  // namespace

std::vector<AgentRow> callers_agents(DaemonLink& daemon) {
  return daemon.call<std::vector<AgentRow>>("List", "", {});
}

bool is_callers_agent(DaemonLink& daemon, const std::string& name) {
  const auto agents = callers_agents(daemon);
  return std::ranges::count(agents, name, &AgentRow::name) != 0;
}

std::string agent_working_in(DaemonLink& daemon, const std::string& directory) {
  const auto agents = callers_agents(daemon);
  if (const AgentRow* agent = find_agent_in(agents, directory)) return agent->name;
  throw Error(kNoAgentHere,
              "agentuser create " + AgentName::derived_from(base_name(directory)).str() +
                  ", or name one from `agentuser list`" + advice_on_moved_project(agents),
              ErrorKind::kNotFound);
}

void fill_in_name(Invocation& invocation) {
  if (!lacks_name(invocation)) return;
  DaemonLink daemon;
  const auto agents = callers_agents(daemon);
  std::vector<std::string>& paths = invocation.paths;
  // Scripts write `diff -- NAME`, so an agent's name is never taken for the first path.
  if (!paths.empty() && names_an_agent(paths.front(), agents)) {
    // One reading would apply or discard every change, and the other only some.
    if (invocation.verb != Verb::kDiff && path_exists(paths.front()) &&
        std::ranges::any_of(agents, [](const AgentRow& agent) {
          return is_within(caller_paths().cwd, agent.project);
        })) {
      throw UsageError(
          "'" + paths.front() + "' is both an agent and a path here",
          "write ./" + paths.front() + " for the path, or put the agent's name before --");
    }
    invocation.name = paths.front();
    paths.erase(paths.begin());
    return;
  }
  if (const AgentRow* agent = find_agent_in(agents, caller_paths().cwd)) {
    invocation.name = agent->name;
    return;
  }
  // A history outlives its agent.
  if (invocation.verb == Verb::kDiff &&
      owner::history::project_with_store(account_home(), caller_paths().cwd)) {
    return;
  }
  const bool takes_all = invocation.verb == Verb::kStop || invocation.verb == Verb::kFreeze ||
                         invocation.verb == Verb::kThaw;
  if (invocation.verb == Verb::kFork && agents.empty())
    throw UsageError("you have no agent to fork", "agentuser create NAME, in the project");
  const std::string next_step = std::string("cd to the project, or give ") +
                                (takes_all ? "--all or " : "") + "a NAME from `agentuser list`" +
                                advice_on_moved_project(agents);
  if (paths.empty())
    throw UsageError(std::string("NAME is required, because ") + kNoAgentHere, next_step);
  throw Error("there is no agent named '" + paths.front() + "', and " + kNoAgentHere, next_step,
              ErrorKind::kNotFound);
}

}  // namespace agentuser::cli
