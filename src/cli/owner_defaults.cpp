#include "cli/owner_defaults.h"

#include <cstdlib>

#include "cli/implied_name.h"
#include "lib/base/files.h"
#include "lib/base/symlinks.h"
#include "lib/protocol/reports.h"

namespace agentuser::cli {
namespace {

std::string defaults_file(const std::string& home) {
  const char* chosen = std::getenv("XDG_CONFIG_HOME");
  return (chosen != nullptr && chosen[0] == '/' ? chosen : home + "/.config") +
         "/agentuser/defaults.toml";
}

/// An agent that could change the file would choose what the owner's next agent is given.
void refuse_if_agents_can_write(const std::string& file, DaemonLink& daemon) {
  for (const AgentRow& agent : callers_agents(daemon)) {
    const auto status = daemon.call<BriefStatusReply>("Status", agent.name, {{"brief", true}});
    std::vector<std::string> trees = settings::settings_from_json(status.settings).files.writable;
    for (std::string& tree : trees) tree = resolve_path(tree).value_or(tree);
    trees.push_back(agent.project);
    if (resolve_path(file, [&](const PathStep& step) { return !is_within_any(step.path, trees); }))
      continue;
    throw Error("the agent " + agent.name + " can change " + file + ", so it is not used",
                "check it, and keep it outside what that agent can write", ErrorKind::kDenied);
  }
}

}  // namespace

void add_owner_defaults(Json& options, const settings::PathContext& paths, DaemonLink& daemon) {
  const std::string file = defaults_file(paths.home);
  const auto text = read_file_if_present(file);
  if (!text) return;
  refuse_if_agents_can_write(file, daemon);
  // A relative path would mean something else in every project.
  const Json defaults = settings::read_settings_toml(*text, file, {.home = paths.home});
  Json& set = options.at("edit").at("set");
  set = settings::merge_documents(defaults, set);
}

}  // namespace agentuser::cli
