#include "root/agents/lifecycle.h"

#include <cstdio>
#include <thread>

#include "lib/base/failpoint.h"
#include "root/accounts/account.h"
#include "root/accounts/disk.h"
#include "root/accounts/ssh_key.h"
#include "root/agents/agent_ids.h"
#include "root/agents/disk_fitting.h"
#include "root/agents/layers.h"
#include "root/agents/sandbox_inputs.h"
#include "root/agents/tree_locations.h"

namespace agentuser::root::agents {
namespace {

Record first_record(const AgentName& name, const Creation& creation) {
  Record record{.name = name,
                .owner_uid = creation.owner.uid,
                .owner_gid = creation.owner.gid,
                .owner_name = creation.owner.name,
                .created = current_time(),
                .lease = creation.lease};
  if (creation.source) {
    record.document = creation.source->record.document;
    record.environment = creation.source->record.environment;
    record.fork_of = creation.source->record.name.str();
  }
  return record;
}

bool guards_differ(const Grant& one, const Grant& other) {
  return std::ranges::any_of(std::array{"hide", "protect", "git"}, [&](const char* key) {
    return one.settings.at("files").at(key) != other.settings.at("files").at(key);
  });
}

/// A variable that is recorded without its value changes nothing inside.
std::map<std::string, std::string> values_of(const Record& record) {
  auto variables = record.environment;
  std::erase_if(variables, [](const auto& variable) { return variable.second.empty(); });
  return variables;
}

std::string move_command(const Record& record, const std::string& project) {
  return "agentuser modify " + record.name.str() + " --project " + shell_quote(project);
}

void refuse_added_paths(const Record& before, const Grant& wanted) {
  const auto was_shared = [&](const SharedTree& tree) {
    return std::ranges::count(before.grant.trees, tree.path, &SharedTree::path) != 0;
  };
  if (std::ranges::all_of(wanted.trees, was_shared) && wanted.expose == before.grant.expose) return;
  throw Error("a shared directory was replaced, and following it would share further paths",
              move_command(before, before.project()));
}

}  // namespace

Lifecycle::Lifecycle(AgentStore& store, Sandboxes& sandboxes,
                     std::function<void(const AgentName&)> on_change)
    : store_(store), sandboxes_(sandboxes), on_change_(std::move(on_change)) {}

bool Lifecycle::is_taken(const AgentName& name) const {
  return store_.damaged().contains(name.str()) || store_.find(name) || find_user(name.user());
}

AgentName Lifecycle::free_name_like(const AgentName& name) const {
  AgentName candidate = name;
  for (unsigned number = 2; is_taken(candidate); ++number) candidate = name.numbered(number);
  return candidate;
}

Error Lifecycle::name_taken(const AgentName& name, const std::string& by) const {
  return Error("the name " + name.str() + " is taken by " + by,
               "agentuser create " + free_name_like(name).str(), ErrorKind::kExists);
}

ChangeResult Lifecycle::create(const Creation& creation, const ProgressSink& progress) {
  // An attempt gives nothing when another caller took the name or a tree meanwhile.
  for (;;) {
    const AgentPtr existing = creation.lease ? nullptr : store_.find(creation.name);
    auto outcome =
        existing ? repeat_creation(existing, creation) : try_creation(creation, progress);
    if (outcome) return std::move(*outcome);
  }
}

std::optional<ChangeResult> Lifecycle::repeat_creation(const AgentPtr& agent,
                                                       const Creation& creation) {
  const AgentName& name = creation.name;
  if (creation.source)
    throw Error("the name " + name.str() + " is taken", "fork under another", ErrorKind::kExists);
  if (agent->record()->owner_uid != creation.owner.uid ||
      agent->record()->owner_name != creation.owner.name) {
    throw name_taken(name, "another person's agent");
  }
  std::unique_lock<std::shared_mutex> lock;
  try {
    lock = agent->lock();
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!creation.dry_run) recover(agent);
  if (store_.find(name) != agent) return std::nullopt;

  const auto record = agent->record();
  Proposal proposal = propose(first_record(name, creation), creation.owner, creation.change,
                              creation.project, store_.trees_besides(name));
  if (proposal.record.project() != record->project())
    throw name_taken(name, "your agent for " + record->project());
  if (proposal.record.document != record->document) {
    throw Error(name.str() + " exists already, with other settings",
                "agentuser status " + name.str() + " shows them, and agentuser modify changes them",
                ErrorKind::kExists);
  }
  proposal.record = *record;
  return ChangeResult{std::move(proposal), stored_file_facts(name)};
}

void Lifecycle::require_room_for_agent(const Proposal& proposal) const {
  const ProposedSettings& policy = proposal.settings;
  unsigned owned = 0;
  for (const auto& other : store_.all()) {
    if (other->record()->owner_uid == proposal.record.owner_uid) ++owned;
  }
  if (owned >= policy.most_agents) {
    throw Error("you have " + std::to_string(owned) + " agents, and " + policy.most_agents_source +
                    " allows " + std::to_string(policy.most_agents),
                "agentuser destroy NAME", ErrorKind::kDenied);
  }
  require_disk_under_ceiling(store_, proposal.record, proposal.permit);
}

std::optional<ChangeResult> Lifecycle::try_creation(const Creation& creation,
                                                    const ProgressSink& progress) {
  const AgentName name = creation.lease ? free_name_like(creation.name) : creation.name;
  const auto others = store_.trees_besides(name);
  ChangeResult outcome{propose(first_record(name, creation), creation.owner, creation.change,
                               creation.project, others)};
  Record& record = outcome.proposal.record;

  auto claims = store_.lock_claims();
  if (store_.find(name) || is_outdated(outcome.proposal, others, store_.trees_besides(name)))
    return std::nullopt;
  if (find_user(name.user()))
    throw name_taken(name, "the account " + name.user() + ", which agentuser did not make");
  require_room_for_agent(outcome.proposal);
  record.uid = choose_uid(outcome.proposal.settings, store_);
  assign_private_ids(record, outcome.proposal.settings, store_);
  if (creation.dry_run) return outcome;
  accounts::spend_uid(record.uid);
  const auto agent = std::make_shared<Agent>(record);
  const auto lock = agent->lock();
  store_.add(agent);
  claims.unlock();

  try {
    agent->save(record);
    failpoint("recorded");
    accounts::add_account(name, record.uid);
    failpoint("account-added");
    fit_disk(store_, record, outcome.proposal.permit);
    std::optional<StoredKeeperState> inherited;
    if (creation.source) SecretFile(name).save(creation.source->secrets);
    if (creation.source && record.private_ids) inherit_packages(record, creation.source->packages);
    if (creation.source && !guards_differ(record.grant, creation.source->record.grant))
      inherited = creation.source->stored;
    outcome.files = workspace_of(record, record.grant)->prepare(progress, std::move(inherited));
    accounts::set_authorized_key(record.uid, record.ssh_key);
    failpoint("key-authorized");
    store_owner_tools(name, outcome.proposal.found);
    record.phase = Phase::kReady;
    agent->save(record);
  } catch (const std::exception&) {
    try {
      destroy(agent, progress);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "cannot undo the creation of %s: %s\n", name.str().c_str(),
                   describe(error).c_str());
    }
    throw;
  }
  outcome.created = true;
  on_change_(name);
  return outcome;
}

ChangeResult Lifecycle::modify(const AgentPtr& agent, const Modification& modification,
                               const ProgressSink& progress) {
  try {
    if (!modification.dry_run) recover(agent);
  } catch (const Error&) {
    // A grant that cannot be made, as when its project has moved, can still give way to another.
    if (agent->record()->phase != Phase::kChanging || agent->record()->outgoing) throw;
  }
  const Record before = *agent->record();
  if (store_.find(before.name) != agent) throw no_such_agent(before.name);
  const auto others = store_.trees_besides(before.name);
  ChangeResult outcome{propose(before, require_owner(before), modification.change,
                               modification.change.project.value_or(""), others)};
  Record& record = outcome.proposal.record;
  if (!modification.may_add_paths) refuse_added_paths(before, record.grant);
  if (modification.dry_run) return outcome;

  const bool had_processes = !login_scopes(before).empty();
  const bool changes_mode = record.grant.mode() != before.grant.mode();
  if (changes_mode || record.grant.trees != before.grant.trees) record.outgoing = before.grant;
  if (changes_mode || record.grant.trees.front() != before.grant.trees.front())
    settle_review(before, record);
  const bool changes_grant = record.outgoing || before.phase == Phase::kChanging ||
                             guards_differ(record.grant, before.grant) ||
                             record.grant.settings.value("history", Json()) !=
                                 before.grant.settings.value("history", Json());
  if (changes_grant) record.phase = Phase::kChanging;
  // This comes before the record, so that a limit which cannot be set changes nothing.
  const Json::json_pointer disk("/limits/disk");
  if (record.document.value(disk, Json()) != before.document.value(disk, Json()))
    change_disk(before, outcome.proposal.permit, had_processes);
  {
    const auto claims = store_.lock_claims();
    if (is_outdated(outcome.proposal, others, store_.trees_besides(before.name))) {
      throw Error("another agent has just taken one of these directories", "agentuser list");
    }
    assign_private_ids(record, outcome.proposal.settings, store_);
    // This comes first, so that no crash leaves a key in force that the record has replaced.
    accounts::set_authorized_key(record.uid, record.ssh_key);
    agent->save(record);
  }
  failpoint("recorded");
  if (modification.resets_root && path_exists(state_path(record.name, accounts::kLayerEntry))) {
    sandboxes_.stop(record);
    accounts::Disk(record.name, record.uid).renew(accounts::kLayerEntry);
  }
  outcome.files =
      changes_grant ? change_grant(*agent, before, progress) : stored_file_facts(record.name);
  record = *agent->record();

  // The keeper has followed a change of guards, but it only ever adds covers.
  const Proposal& proposal = outcome.proposal;
  store_owner_tools(record.name, proposal.found);
  const Update update =
      sandboxes_.update(record, proposal.permit, Occasion::kChange, proposal.found.tools);
  outcome.restart_needed =
      update == Update::kKeepsOldView || values_of(record) != values_of(before);
  // With no process in the sandbox, stopping it loses nothing.
  if (outcome.restart_needed && !had_processes) sandboxes_.stop(record);
  const bool is_running = state_of(record) != SandboxState::kStopped;
  outcome.stopped = had_processes && !is_running;
  outcome.restart_needed = outcome.restart_needed && is_running;
  on_change_(record.name);
  return outcome;
}

// This is safe without the owner's word. Only paths that the owner has shared are followed, only to
// a directory that is the owner's, and `modify` checks that directory as `create` would.
std::optional<std::string> Lifecycle::follow_replaced_trees(const AgentPtr& agent) {
  using namespace std::chrono_literals;
  const auto record = agent->record();
  const auto locations = locate_trees(*record);
  std::optional<std::string> replaced;
  for (std::size_t index = 0; index < locations.size(); ++index) {
    Grant one = record->grant;
    one.trees = {record->grant.trees.at(index)};
    if (locations[index].replaced) {
      replaced = one.trees.front().path;
    } else if (!locations[index].in_place) {
      workspace_of(*record, one)->check_in_place();  // Its error says where the tree went.
    }
  }
  if (!replaced) return std::nullopt;
  // The processes of a login that has just ended may need a moment to exit.
  for (auto waited = 0ms; !login_scopes(*record).empty(); waited += 50ms) {
    if (waited >= 1s) {
      throw Error(*replaced + " was replaced, and " + record->name.str() +
                      " still has processes that see the old directory",
                  "let them finish, or agentuser stop " + record->name.str());
    }
    std::this_thread::sleep_for(50ms);
  }
  modify(agent, {.change = {.project = record->project()}, .may_add_paths = false},
         ignore_progress);
  return replaced;
}

/// Decides what becomes of the agent's copy when the mode or the project changes. Changes that wait
/// are kept or refuse the modification; they are never dropped.
void Lifecycle::settle_review(const Record& before, const Record& after) {
  if (!workspace_of(before, before.grant)->copied_tree()) return;
  const std::string original = locate_trees(before).at(0).path;
  const bool stays_in_review = after.grant.mode() == before.grant.mode();
  if (stays_in_review && original == after.project()) return;
  Record compared = before;
  compared.grant.trees.front().path = original.empty() ? after.project() : original;
  try {
    drop_reviewed_changes(compared);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kExists || !stays_in_review) throw;
    // After a move to another filesystem or a fresh clone, the original directory is gone, and its
    // successor is the only place where the changes can be applied.
    if (original.empty()) return;
    const std::string follow =
        original == before.project() ? "" : move_command(before, original) + ", then ";
    throw Error(error.what() + ("; they belong to " + original + ", not to " + after.project()),
                follow + error.next_step(), error.kind());
  }
}

/// Under running processes, a new limit is only checked, and waits for the next start.
void Lifecycle::change_disk(const Record& record, const Permit& permit, bool has_processes) {
  const auto present = accounts::Disk(record.name, record.uid).limit();
  if (permit.limits.disk_bytes.value == present) return;
  if (permit.limits.disk_bytes.value > present || !present)
    require_disk_under_ceiling(store_, record, permit);
  if (has_processes) return;
  sandboxes_.stop(record);
  fit_disk(store_, record, permit);
}

FileFacts Lifecycle::change_grant(Agent& agent, const Record& before,
                                  const ProgressSink& progress) {
  const bool replaces_grant = agent.record()->outgoing.has_value();
  try {
    return finish_change(agent, progress);
  } catch (const std::exception&) {
    // Go back the same way: undo whatever there is of the new grant, and make the old one again.
    Record back = before;
    back.phase = Phase::kChanging;
    if (replaces_grant && !agent.record()->outgoing) back.outgoing = agent.record()->grant;
    agent.save(back);
    // If the old project has moved, this fails too. The agent then admits no login until a later
    // `modify` or `recover` succeeds, and the first error is the one to report.
    run_and_log([&] { finish_change(agent, progress); });
    throw;
  }
}

FileFacts Lifecycle::finish_change(Agent& agent, const ProgressSink& progress) {
  constexpr std::size_t kMostUnreleased = 16;
  Record record = *agent.record();
  std::optional<std::string> unfinished;
  if (record.outgoing) {
    sandboxes_.stop(record);
    unfinished = workspace_of(record, *record.outgoing)->release(progress).unfinished;
    // A disk that is gone for good must not keep the agent from another project.
    if (unfinished && record.unreleased.size() == kMostUnreleased)
      throw Error(printable(*unfinished), "mend that, or destroy the agent");
    if (unfinished) record.unreleased.push_back(*record.outgoing);
    // One ledger serves all of the agent's grants, so it stays while any has yet to be undone.
    if (record.unreleased.empty())
      remove_file(keeper_config(record, *record.outgoing).ledger_path());
    record.outgoing.reset();
    agent.save(record);
    failpoint("released");
  }
  FileFacts report;
  sandboxes_.without_keeper(
      record, [&] { report = workspace_of(record, record.grant)->prepare(progress); });
  report.unfinished = std::move(unfinished);
  record.phase = Phase::kReady;
  agent.save(record);
  return report;
}

FileFacts Lifecycle::destroy(const AgentPtr& agent, const ProgressSink& progress,
                             bool may_give_up) {
  Record record = *agent->record();
  const auto try_to_save = [&] {
    try {
      agent->save(record);
      return true;
    } catch (const SystemError& error) {
      // Destroying an agent is how its owner frees the disk that it filled.
      if (error.number() != ENOSPC && error.number() != EDQUOT) throw;
      return false;
    }
  };
  record.phase = Phase::kDestroying;
  const bool is_saved = try_to_save();
  failpoint("recorded");
  accounts::set_authorized_key(record.uid, "");
  sandboxes_.stop(record);
  accounts::end_processes_of(record.name, record.uid);
  // What the agent could fill goes first, since userdel needs room to write.
  run_and_log([&] { accounts::Disk(record.name, record.uid).remove(); });
  run_and_log([&] { remove_tree(state_path(record.name, "mirrors")); });
  if (!is_saved) try_to_save();
  FileFacts report;
  try {
    if (const auto user = find_user(record.uid); user && user->name != record.name.user())
      throw Error("another account has that uid now");
    // While there is an outgoing grant, the new one has not been begun.
    report = workspace_of(record, record.outgoing.value_or(record.grant))->release(progress);
    for (const Grant& grant : record.unreleased) {
      if (auto cause = workspace_of(record, grant)->release(progress).unfinished)
        report.unfinished = std::move(cause);
    }
  } catch (const Error& error) {
    report.unfinished = error.what();
  }
  failpoint("released");
  accounts::remove_account(record.name, record.uid);
  failpoint("account-removed");
  if (report.unfinished && !may_give_up) {
    // The record keeps the uid from passing to another agent.
    record.unfinished = printable(*report.unfinished);
    if (record.unfinished != agent->record()->unfinished && try_to_save()) on_change_(record.name);
    require_ready(record);
  }
  store_.remove(agent);
  on_change_(record.name);
  return report;
}

void Lifecycle::drop_reviewed_changes(const Record& record) {
  const auto workspace = workspace_of(record, record.grant);
  if (!workspace->copied_tree()) return;
  // It is checked before the stop too, so that a refusal ends no process.
  workspace->require_nothing_to_review();
  sandboxes_.stop(record);
  workspace->require_nothing_to_review();
  workspace->drop_copy();
}

FileFacts Lifecycle::hand_back(const Record& record, const ProgressSink& progress) {
  FileFacts report;
  sandboxes_.while_frozen(record,
                          [&] { report = workspace_of(record, record.grant)->sync(progress); });
  return report;
}

void Lifecycle::recover(const AgentPtr& agent) {
  const Phase phase = agent->record()->phase;
  if (phase == Phase::kChanging) {
    finish_change(*agent, ignore_progress);
  } else if (phase != Phase::kReady) {
    destroy(agent, ignore_progress);
  }
}

}  // namespace agentuser::root::agents
