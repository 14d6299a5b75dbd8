#include "root/agents/lifecycle.h"

#include <cstdio>

#include "lib/base/failpoint.h"
#include "root/accounts/account.h"
#include "root/accounts/disk.h"
#include "root/accounts/ssh_key.h"
#include "root/agents/agent_ids.h"
#include "root/agents/disk_fitting.h"
#include "root/agents/layers.h"
#include "root/agents/sandbox_inputs.h"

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
