#include "agents/lifecycle.h"

#include <cstdio>
#include <set>

#include "accounts/account.h"
#include "accounts/ssh_key.h"
#include "agents/review_store.h"

namespace agentuser {
namespace {

Record first_record(const AgentName& name, const Creation& creation) {
  return {.name = name,
          .owner_uid = creation.owner.uid,
          .owner_gid = creation.owner.gid,
          .owner_name = creation.owner.name,
          .created = current_time(),
          .lease = creation.lease};
}

bool guards_differ(const Settings& one, const Settings& other) {
  return one.files.hide != other.files.hide || one.files.protect != other.files.protect ||
         one.files.git != other.files.git;
}

}  // namespace

Lifecycle::Lifecycle(Registry& registry, Sandboxes& sandboxes,
                     std::function<void(const AgentName&)> on_change)
    : registry_(registry), sandboxes_(sandboxes), on_change_(std::move(on_change)) {}

bool Lifecycle::is_taken(const AgentName& name) const {
  return registry_.damaged().contains(name.str()) || registry_.find(name) || find_user(name.user());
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

Outcome Lifecycle::create(const Creation& creation, const ProgressSink& progress) {
  // An attempt gives nothing when another caller took the name or a tree meanwhile.
  for (;;) {
    const AgentPtr existing = creation.lease ? nullptr : registry_.find(creation.name);
    auto outcome =
        existing ? repeat_creation(existing, creation) : try_creation(creation, progress);
    if (outcome) return std::move(*outcome);
  }
}

std::optional<Outcome> Lifecycle::repeat_creation(const AgentPtr& agent, const Creation& creation) {
  const AgentName& name = creation.name;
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
  if (registry_.find(name) != agent) return std::nullopt;

  const auto record = agent->record();
  Proposal proposal = propose(first_record(name, creation), creation.owner, creation.wish,
                              creation.project, registry_.trees_besides(name));
  if (proposal.record.project() != record->project())
    throw name_taken(name, "your agent for " + record->project());
  if (proposal.record.document != record->document) {
    throw Error(name.str() + " exists already, with other settings",
                "agentuser status " + name.str() + " shows them, and agentuser modify changes them",
                ErrorKind::kExists);
  }
  proposal.record = *record;
  return Outcome{std::move(proposal), read_report(share_of(*record, record->grant))};
}

uid_t Lifecycle::choose_uid(const Proposal& proposal) const {
  const Ceiling& ceiling = proposal.terms.ceiling;
  std::set<uid_t> taken;
  unsigned owned = 0;
  for (const auto& other : registry_.all()) {
    taken.insert(other->record()->uid);
    if (other->record()->owner_uid == proposal.record.owner_uid) ++owned;
  }
  if (owned >= ceiling.agents) {
    throw Error("you have " + std::to_string(owned) + " agents, and " + ceiling.source("agents") +
                    " allows " + std::to_string(ceiling.agents),
                "agentuser destroy NAME", ErrorKind::kDenied);
  }
  return next_free_uid(proposal.terms.policy.first_uid, proposal.terms.policy.last_uid, taken);
}

std::optional<Outcome> Lifecycle::try_creation(const Creation& creation,
                                               const ProgressSink& progress) {
  const AgentName name = creation.lease ? free_name_like(creation.name) : creation.name;
  const auto others = registry_.trees_besides(name);
  Outcome outcome{propose(first_record(name, creation), creation.owner, creation.wish,
                          creation.project, others)};
  Record& record = outcome.proposal.record;

  auto claims = registry_.lock_claims();
  if (registry_.find(name) || is_outdated(outcome.proposal, others, registry_.trees_besides(name)))
    return std::nullopt;
  if (find_user(name.user()))
    throw name_taken(name, "the account " + name.user() + ", which agentuser did not make");
  record.uid = choose_uid(outcome.proposal);
  if (creation.dry_run) return outcome;
  spend_uid(record.uid);
  const auto agent = std::make_shared<Agent>(record);
  const auto lock = agent->lock();
  registry_.add(agent);
  claims.unlock();

  try {
    agent->save(record);
    add_account(name, record.uid);
    outcome.report = grant(share_of(record, record.grant), progress);
    set_authorized_key(record.uid, record.ssh_key);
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

Outcome Lifecycle::modify(const AgentPtr& agent, const Wish& wish, bool dry_run,
                          const ProgressSink& progress) {
  if (!dry_run) recover(agent);
  const Record before = *agent->record();
  if (registry_.find(before.name) != agent) throw no_such_agent(before.name);
  const auto others = registry_.trees_besides(before.name);
  Outcome outcome{propose(before, require_owner(before), wish, before.project(), others)};
  Record& record = outcome.proposal.record;
  if (dry_run) return outcome;

  const Settings& settings = record.grant.settings;
  const bool had_processes = !login_scopes(before).empty();
  if (settings.share != before.grant.settings.share || record.grant.trees != before.grant.trees)
    record.outgoing = before.grant;
  if (settings.share != before.grant.settings.share) drop_reviewed_changes(before);
  const bool changes_grant = record.outgoing || guards_differ(settings, before.grant.settings);
  if (changes_grant) record.phase = Phase::kChanging;
  {
    const auto claims = registry_.lock_claims();
    if (is_outdated(outcome.proposal, others, registry_.trees_besides(before.name))) {
      throw Error("another agent has just taken one of these directories", "agentuser list");
    }
    agent->save(record);
  }
  outcome.report = changes_grant ? change_grant(*agent, before, progress)
                                 : read_report(share_of(record, record.grant));
  record = *agent->record();
  set_authorized_key(record.uid, record.ssh_key);

  if (auto started = load_started(record.uid)) {
    // The keeper has followed a change of guards, but it only ever adds covers.
    outcome.restart_needed =
        view_differs(started->settings, settings) || record.environment != before.environment;
    started->hosts = outcome.proposal.survey.hosts;
    save_started(record.uid, *started);
  }
  if (outcome.restart_needed && !had_processes) sandboxes_.stop(record);  // Nothing is lost.
  sandboxes_.update(record, outcome.proposal.terms);
  const bool is_running = state_of(record) != SandboxState::kStopped;
  outcome.stopped = had_processes && !is_running;
  outcome.restart_needed = outcome.restart_needed && is_running;
  on_change_(record.name);
  return outcome;
}

SharingReport Lifecycle::change_grant(Agent& agent, const Record& before,
                                      const ProgressSink& progress) {
  const bool replaces_grant = agent.record()->outgoing.has_value();
  try {
    return finish_change(agent, progress);
  } catch (const std::exception&) {
    // Back the same way: undo whatever there is of the new grant, and make the old one again.
    Record back = before;
    back.phase = Phase::kChanging;
    if (replaces_grant && !agent.record()->outgoing) back.outgoing = agent.record()->grant;
    agent.save(back);
    finish_change(agent, progress);
    throw;
  }
}

SharingReport Lifecycle::finish_change(Agent& agent, const ProgressSink& progress) {
  Record record = *agent.record();
  if (record.outgoing) {
    sandboxes_.stop(record);
    revoke(share_of(record, *record.outgoing), progress);
    record.outgoing.reset();
    agent.save(record);
  }
  SharingReport report;
  sandboxes_.without_keeper(record,
                            [&] { report = grant(share_of(record, record.grant), progress); });
  record.phase = Phase::kReady;
  agent.save(record);
  return report;
}

SharingReport Lifecycle::destroy(const AgentPtr& agent, const ProgressSink& progress) {
  Record record = *agent->record();
  record.phase = Phase::kDestroying;
  try {
    agent->save(record);
  } catch (const SystemError& error) {
    // Destroying an agent is how its owner frees the disk that it filled.
    if (error.number() != ENOSPC && error.number() != EDQUOT) throw;
  }
  set_authorized_key(record.uid, "");
  sandboxes_.stop(record);
  end_processes_of(record.name, record.uid);
  // While there is an outgoing grant, the new one has not been begun.
  SharingReport report = revoke(share_of(record, record.outgoing.value_or(record.grant)), progress);
  remove_account(record.name, record.uid);
  registry_.remove(agent);
  on_change_(record.name);
  return report;
}

void Lifecycle::drop_reviewed_changes(const Record& record) {
  if (record.grant.settings.share != ShareMode::kReview) return;
  require_nothing_to_review(record);  // First, so that a refusal ends no process.
  sandboxes_.stop(record);
  require_nothing_to_review(record);
  drop_changes(record);
}

SharingReport Lifecycle::hand_back(const Record& record, const ProgressSink& progress) {
  SharingReport report;
  sandboxes_.while_frozen(record, [&] { report = sync(share_of(record, record.grant), progress); });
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

}  // namespace agentuser
