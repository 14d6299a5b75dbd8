// The part of Lifecycle that gives an agent to another account.
#include <cstdio>

#include "lib/base/failpoint.h"
#include "root/accounts/account.h"
#include "root/accounts/disk.h"
#include "root/accounts/ssh_key.h"
#include "root/agents/lifecycle.h"
#include "root/agents/sandbox_inputs.h"
#include "root/agents/tree_locations.h"

namespace agentuser::root::agents {
namespace {

/// What is for all of an owner's agents goes by their name. The new name's own is never replaced.
void follow_renaming(const Record& record, const Identity& owner) {
  for (const char* suffix : {".json", ".sign-in"}) {
    const std::string from = owners_state_path(record.owner_uid, record.owner_name, suffix);
    const std::string to = owners_state_path(owner.uid, owner.name, suffix);
    if (path_exists(from) && !path_exists(to))
      check(std::rename(from.c_str(), to.c_str()), "move", from);
  }
}

Proposal propose_for_owner(const Record& base, const Identity& owner, const SettingsChange& change,
                           const std::vector<OtherTree>& others) try {
  return propose(base, owner, change, change.project.value_or(""), others);
} catch (const Error& error) {
  throw Error("for " + owner.name + ": " + error.what(),
              "make the project theirs, or add --project DIR with one that is", error.kind());
}

}  // namespace

ChangeResult Lifecycle::change_owner(const AgentPtr& agent, const Identity& owner,
                                     const std::optional<std::string>& project,
                                     const ProgressSink& progress) {
  recover(agent);
  const Record before = *agent->record();
  if (store_.find(before.name) != agent) throw no_such_agent(before.name);
  const bool is_renaming = owner.uid == before.owner_uid;
  Record base = before;
  base.owner_uid = owner.uid;
  base.owner_gid = owner.gid;
  base.owner_name = owner.name;
  SettingsChange change{.project = project};
  if (is_renaming && !project) {
    // A home that moved with its owner's name took the project along.
    const TreeLocation location = locate_trees(base).at(0);
    if (!location.in_place)
      change.project = location.path.empty() ? before.project() : location.path;
  }
  if (!is_renaming) {
    if (!before.unreleased.empty())
      throw Error("an earlier project still has files of " + before.name.str(),
                  "destroy the agent");
    base.environment.clear();
    base.ssh_key.clear();
    base.lease.reset();
    // The new owner has not agreed to lend their credentials or desktop, nor to show other files.
    change.edit = Json::parse(R"({"set": {
        "sign_in": "own", "git": {"fetch": false, "push": [], "force_push": false},
        "desktop": {"open_urls": "never", "clipboard": "never"},
        "files": {"writable": [], "expose": [], "copy": []}}})");
    if (!project) change.project = before.project();
  }
  const auto others = store_.trees_besides(before.name);
  ChangeResult outcome{propose_for_owner(base, owner, change, others)};
  Record& record = outcome.proposal.record;
  if (!is_renaming) require_room_for_agent(outcome.proposal);
  // The earlier owner could have left a link to any directory of the new one's.
  if (!is_renaming && !project && record.grant.trees.front() != before.grant.trees.front())
    throw Error(before.project() + " is no longer the directory that was shared",
                "add --project DIR", ErrorKind::kInvalid);
  sandboxes_.stop(before);
  if (!is_renaming) drop_reviewed_changes(before);
  if (record.grant.trees.front() != before.grant.trees.front()) settle_review(before, record);

  // The trees are released as the earlier owner's. After a crash they are shared again as that.
  if (!is_renaming || record.grant.trees != before.grant.trees) {
    Record releasing = before;
    releasing.phase = record.phase = Phase::kChanging;
    agent->save(releasing);
    if (const auto cause = workspace_of(before, before.grant)->release(progress).unfinished)
      throw Error(printable(*cause), "mend that, and repeat the command");
    if (before.unreleased.empty()) remove_file(keeper_config(before, before.grant).ledger_path());
  }
  failpoint("released");
  if (is_renaming) {
    follow_renaming(before, owner);
  } else {
    // The earlier owner may have kept a mount of this directory from a `diff`.
    accounts::Disk(record.name, record.uid).renew(accounts::kReviewEntry);
    for (const char* entry : {"mirrors", "tools", "home-files"})
      remove_tree(state_path(record.name, entry));
  }
  {
    const auto claims = store_.lock_claims();
    if (is_outdated(outcome.proposal, others, store_.trees_besides(before.name)))
      throw Error("another agent has just taken one of these directories", "agentuser list");
    if (!is_renaming) {
      // These must go before the record names the new owner. They go last, because after a crash or
      // a refusal above, the earlier owner keeps the agent and needs them.
      accounts::set_authorized_key(record.uid, "");
      SecretFile(record.name).save({});
    }
    agent->save(record);
  }
  // Calls and logins that wait for the lock were authorised for the earlier owner, and must fail.
  const auto successor = std::make_shared<Agent>(record);
  const auto lock = successor->lock();
  successor->earliest_login = Lease::ticks_since_boot();
  store_.replace(agent, successor);
  failpoint("recorded");
  outcome.files = record.phase == Phase::kChanging ? finish_change(*successor, progress)
                                                   : stored_file_facts(record.name);
  record = *successor->record();
  on_change_(record.name);
  return outcome;
}

}  // namespace agentuser::root::agents
