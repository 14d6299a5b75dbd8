#include "root/agents/proposal.h"

#include "root/accounts/account.h"
#include "root/accounts/ssh_key.h"
#include "root/agents/sandbox_inputs.h"

namespace agentuser::root::agents {
namespace {

/// Throws if a path may not be shared.
void choose_trees(Record& record, TreeRequest request) {
  if (request.project.empty() && !request.recorded.empty()) {
    Grant project = record.grant;
    project.trees.resize(1);
    workspace_of(record, project)->check_in_place();
  }
  auto choice = unpack<TreeChoice>(workspace::ask_keeper("choose", pack(request)).bytes);
  if (choice.trees.empty()) throw Error("agentuser-keeper chose no project");
  record.grant.trees = std::move(choice.trees);
  record.grant.expose = std::move(choice.expose);
  workspace_of(record, record.grant)->check_filesystems();
}

}  // namespace

Proposal propose(Record base, const Identity& owner, const SettingsChange& change,
                 const std::string& project, const std::vector<OtherTree>& others) {
  const ConfigFiles policy = read_policy_files();
  ProposedSettings settings =
      ask_planner(ProposalRequest{facts_about(base, owner, policy), change});
  const Json::json_pointer root("/sandbox/root");
  const bool changes_root =
      base.grant.settings.is_null() ||
      base.grant.settings.value(root, Json()) != settings.permit.settings.at(root);
  base.document = settings.document;
  base.grant.settings = settings.permit.settings;
  if (settings.environment) base.environment = *settings.environment;
  if (change.ssh_key) base.ssh_key = accounts::canonical_public_key(*change.ssh_key);
  if (settings.trees) {
    choose_trees(base, {base.name.str(), owner, project, *settings.trees, others, base.grant.trees,
                        accounts::all_agent_uids()});
  }
  if (settings.permit.tools.root != RootLevel::kNone && (changes_root || settings.trees))
    workspace::ask_keeper("try-layer", pack(TreeJob{keeper_config(base, base.grant)}));
  AgentPermit permit{settings.permit, facts_about(base, owner, policy)};
  FoundTools found = find_owner_tools(base, permit, others);
  // A path that no sandbox could hold is refused now, and not at the first login.
  sandbox::plan_sandbox(
      plan_input_for(base, permit, found.tools, find_system_view(permit), std::nullopt));
  return {std::move(base), std::move(settings), std::move(permit), std::move(found)};
}

bool is_outdated(const Proposal& proposal, const std::vector<OtherTree>& before,
                 const std::vector<OtherTree>& now) {
  return std::ranges::any_of(now, [&](const OtherTree& other) {
    const auto overlaps = [&](const SharedTree& tree) {
      return is_within(tree.path, other.tree.path) || is_within(other.tree.path, tree.path);
    };
    const auto is_same = [&](const OtherTree& seen) {
      return seen.agent == other.agent && seen.tree == other.tree && seen.mode == other.mode;
    };
    return std::ranges::any_of(proposal.record.grant.trees, overlaps) &&
           std::ranges::none_of(before, is_same);
  });
}

}  // namespace agentuser::root::agents
