// The part of Lifecycle that changes an agent's settings or its trees.
#include <thread>

#include "lib/base/failpoint.h"
#include "root/accounts/disk.h"
#include "root/accounts/ssh_key.h"
#include "root/agents/agent_ids.h"
#include "root/agents/disk_fitting.h"
#include "root/agents/layers.h"
#include "root/agents/lifecycle.h"
#include "root/agents/sandbox_inputs.h"
#include "root/agents/tree_locations.h"

namespace agentuser::root::agents {
namespace {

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

}  // namespace agentuser::root::agents
