#include "agents/proposal.h"

#include <algorithm>

#include "accounts/ssh_key.h"
#include "agents/sandbox_inputs.h"
#include "base/error.h"
#include "base/files.h"
#include "discovery/variables.h"
#include "settings/document.h"

namespace agentuser {
namespace {

std::map<std::string, std::string> recorded_variables(std::map<std::string, std::string> sent) {
  constexpr std::size_t kMaxVariableBytes = 32U << 10U;
  std::erase_if(sent, [](const auto& entry) {
    return std::ranges::find(kRecordedVariables, entry.first) == kRecordedVariables.end();
  });
  for (const auto& [variable, value] : sent) {
    if (value.size() > kMaxVariableBytes || value.find('\0') != std::string::npos) {
      throw Error(variable + " holds a NUL byte or is longer than the limit of 32 KiB",
                  "shorten it in your shell", ErrorKind::kInvalid);
    }
  }
  return sent;
}

bool shares_other_paths(const Grant& grant, const Settings& settings) {
  return grant.trees.empty() || grant.settings.share != settings.share ||
         grant.settings.files.writable != settings.files.writable ||
         grant.settings.files.expose != settings.files.expose;
}

}  // namespace

Proposal propose(Record base, const Identity& owner, const Wish& wish, const std::string& project,
                 const std::vector<OtherTree>& others) {
  Terms terms{allowance_of(owner)};
  if (!base.grant.trees.empty()) keep_granted_defaults(terms.policy, base.grant.settings);
  const Json before = base.document;
  base.document = apply_edit(before, wish.edit, defaults_for(terms.policy, owner.home));
  terms.settings =
      resolve_settings(base.document, terms.policy, terms.ceiling, terms.machine, before);
  require_enforceable(terms);
  if (wish.environment) base.environment = recorded_variables(*wish.environment);
  if (wish.ssh_key) base.ssh_key = canonical_public_key(*wish.ssh_key);

  if (shares_other_paths(base.grant, terms.settings)) {
    TreeChoice choice = choose_trees({.name = base.name,
                                      .owner = owner,
                                      .project = project,
                                      .settings = terms.settings,
                                      .project_roots = terms.ceiling.project_roots,
                                      .project_roots_file = terms.ceiling.source("project_roots"),
                                      .expose_roots = terms.ceiling.expose_roots,
                                      .has_own_uid_range = terms.policy.has_own_uid_range,
                                      .others = others,
                                      .recorded = base.grant.trees});
    base.grant.trees = std::move(choice.trees);
    base.grant.expose = std::move(choice.expose);
  }
  const bool is_new = base.phase == Phase::kCreating;
  base.grant.settings = terms.settings;
  if (const auto expiry = expiry_of(base, std::nullopt);
      !is_new && expiry && *expiry <= current_time()) {
    throw Error("expires counts from creation, so " + base.name.str() + " would have expired at " +
                    format_time(*expiry),
                "a longer time, or agentuser destroy " + base.name.str(), ErrorKind::kInvalid);
  }
  Survey survey = survey_for(base, terms, others);
  // So that a path which no sandbox could hold is refused now, and not at the first login.
  plan_sandbox(plan_input_for(base, terms, survey));
  return {std::move(base), std::move(terms), std::move(survey)};
}

bool is_outdated(const Proposal& proposal, const std::vector<OtherTree>& before,
                 const std::vector<OtherTree>& now) {
  return std::ranges::any_of(now, [&](const OtherTree& other) {
    const auto overlaps = [&](const SharedTree& tree) {
      return is_within(tree.path, other.tree.path) || is_within(other.tree.path, tree.path);
    };
    const auto is_same = [&](const OtherTree& seen) {
      return seen.agent == other.agent && seen.tree == other.tree;
    };
    return std::ranges::any_of(proposal.record.grant.trees, overlaps) &&
           std::ranges::none_of(before, is_same);
  });
}

}  // namespace agentuser
