// The methods that make, change and list agents.
#include "lib/base/uid_range.h"
#include "root/accounts/account.h"
#include "root/accounts/pam_check.h"
#include "root/agents/layers.h"
#include "root/daemon/access.h"
#include "root/daemon/dry_run.h"
#include "root/daemon/methods.h"
#include "root/daemon/observations.h"

namespace agentuser::root::daemon {
namespace {

SettingsChange change_of(const Options& options, bool from_owner) {
  SettingsChange change{.edit = options.object("edit")};
  // An administrator's PATH and key are not the owner's.
  if (from_owner) {
    change.environment = options.texts("environment");
    change.ssh_key = options.text("ssh_key");
  }
  return change;
}

SummaryRequest summary_request(const agents::ChangeResult& result, bool dry_run) {
  const agents::Proposal& proposal = result.proposal;
  SummaryRequest request{report_facts(proposal.record, proposal.permit), proposal.permit.facts,
                         result.created};
  request.facts.tools = proposal.found.tools;
  request.facts.files = result.files;
  if (dry_run) request.plan = dry_run_plan(proposal);
  return request;
}

}  // namespace

bus::BusReply Methods::create(Call& call) {
  const agents::Creation creation{.name = AgentName(call.request.name),
                                  .owner = call.caller,
                                  .project = call.options.required_text("project"),
                                  .change = change_of(call.options, true),
                                  .dry_run = call.options.flag("dry_run"),
                                  .lease = call.options.flag("ephemeral")
                                               ? std::optional(agents::Lease::of(call.request.pid))
                                               : std::nullopt};
  return make_agent(call, creation);
}

// The fork is the caller's, so an administrator would get the owner's secrets by making one.
bus::BusReply Methods::fork(Call& call) {
  auto lock = call.agent->lock_shared();
  const auto source = call.agent->record();
  agents::require_ready(*source);
  if (!is_owner(call.caller, *source)) {
    throw Error("only an agent's owner can fork it", "the same command as " + source->owner_name,
                ErrorKind::kDenied);
  }
  // These files go by the name, which only the lock keeps from passing to another owner's agent.
  agents::ForkSource taken{*source, agents::SecretFile(source->name).load(),
                           agents::stored_file_facts(source->name).stored,
                           agents::read_layer_note(*source, "installed")};
  lock.unlock();
  SettingsChange change = change_of(call.options, true);
  change.edit["set"]["share"] = "review";
  change.source_settings = source->grant.settings;
  return make_agent(call, {.name = AgentName(call.options.required_text("name")),
                           .owner = call.caller,
                           .project = source->project(),
                           .change = std::move(change),
                           .dry_run = call.options.flag("dry_run"),
                           .source = std::move(taken)});
}

bus::BusReply Methods::make_agent(Call& call, const agents::Creation& creation) {
  if (accounts::account_has_expired(call.caller.name)) {
    throw Error("the account of " + call.caller.name + " has expired",
                "ask an administrator to renew it", ErrorKind::kDenied);
  }
  accounts::require_admitted_by_pam(call.caller.name);
  const agents::ChangeResult result = lifecycle_.create(creation, call.request.report);
  const std::string& settings = result.proposal.settings.description;
  call.agent = store_.find(result.proposal.record.name);
  call.detail = result.proposal.record.project() + (settings.empty() ? "" : " with " + settings);
  call.audited = result.created;
  call.has_acted = true;
  return agents::ask_planner(summary_request(result, creation.dry_run)).bytes;
}

bus::BusReply Methods::modify(Call& call) {
  const bool dry_run = call.options.flag("dry_run");
  const bool from_owner = is_owner(call.caller, *call.agent->record());
  SettingsChange change = change_of(call.options, from_owner);
  change.project = call.options.text("project");
  // An administrator can enter the agent, and would so get to choose among the owner's directories.
  if (change.project && !from_owner) {
    throw Error("only an agent's owner can change its project",
                "the same command as " + call.agent->record()->owner_name, ErrorKind::kDenied);
  }
  if (change.project && !change.project->starts_with('/'))
    throw Error("the project must be an absolute path", {}, ErrorKind::kInvalid);
  const bool resets_root = call.options.flag("reset_root");
  const auto lock = call.agent->lock();
  const agents::ChangeResult result = lifecycle_.modify(
      call.agent, {.change = change, .dry_run = dry_run, .resets_root = resets_root},
      call.request.report);
  std::vector parts{result.proposal.settings.description};
  if (change.project) parts.push_back("project=" + result.proposal.record.project());
  if (resets_root) parts.emplace_back("reset-root");
  std::erase(parts, "");
  call.detail = join(parts, ", ");
  call.audited = !dry_run;
  call.has_acted = true;
  SummaryRequest summary = summary_request(result, dry_run);
  summary.stopped = result.stopped;
  summary.restart_needed = result.restart_needed;
  return agents::ask_planner(summary).bytes;
}

bus::BusReply Methods::set_owner(Call& call) {
  const std::string name = call.options.required_text("owner");
  const auto project = call.options.text("project");
  const auto owner = find_user(name);
  if (!owner || accounts::is_agent_account(owner->uid)) {
    throw Error("no person has the account " + printable(name.substr(0, 80)), "getent passwd",
                ErrorKind::kInvalid);
  }
  // An administrator can enter the agent, and would so get to choose among anybody's directories.
  if (project && call.caller.uid != 0)
    throw Error("only root can choose another owner's project", "the same command with sudo",
                ErrorKind::kDenied);
  if (project && !project->starts_with('/'))
    throw Error("the project must be an absolute path", {}, ErrorKind::kInvalid);
  const auto lock = call.agent->lock();
  const auto before = call.agent->record();
  call.detail = "owner=" + owner->name + ", was " + before->owner_name +
                (project ? ", project=" + *project : "");
  // Sharing the project can fail after the owner has changed.
  const auto note_change = [&] {
    call.has_acted = call.agent->record()->owner_name != before->owner_name;
    if (call.has_acted && owner->uid == before->owner_uid)
      meter_.follow_renaming(*before, owner->name);
  };
  try {
    const auto result = lifecycle_.change_owner(call.agent, *owner, project, call.request.report);
    note_change();
    return agents::ask_planner(summary_request(result, false)).bytes;
  } catch (const Error&) {
    note_change();
    throw;
  }
}

bus::BusReply Methods::destroy(Call& call) {
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  // A caller that showed the agent a while ago must not destroy a later one of that name.
  if (call.options.number("uid", record->uid) != record->uid) {
    throw Error(record->name.str() + " is now the name of another agent", "agentuser list",
                ErrorKind::kNotFound);
  }
  call.detail = record->project();
  const bool force = call.options.flag("force");
  if (!force &&
      (record->phase == agents::Phase::kReady || record->phase == agents::Phase::kChanging)) {
    lifecycle_.drop_reviewed_changes(*record);
  }
  FileFacts files;
  try {
    files = lifecycle_.destroy(call.agent, call.request.report, force);
  } catch (const Error&) {
    const auto unfinished = call.agent->record()->unfinished;
    call.has_acted = unfinished.has_value();
    call.detail += ", unfinished: " + unfinished.value_or("");
    throw;
  }
  try {
    return agents::ask_planner(FilesRequest{record->project(), files}).bytes;
  } catch (const Error& error) {
    // The agent is gone, so this must not look like a failure to destroy it.
    return public_json(FilesReply{
        {"the files that need a look from you cannot be listed: " + printable(error.what())}});
  }
}

// Anybody who may have agents can ask for this. hand_back.cpp says why that is safe.
bus::BusReply Methods::reclaim(Call& call) {
  const std::string directory = call.options.required_text("directory");
  const std::uint64_t number = call.options.number("uid", 0);
  if (!is_normal_path(directory) || !is_agent_uid_range(number, number))
    throw Error("Reclaim needs an absolute path and an agent's uid", {}, ErrorKind::kInvalid);
  const auto uid = static_cast<uid_t>(number);
  if (store_.find(uid) || accounts::is_agent_account(uid) || find_user(uid)) {
    throw Error("uid " + std::to_string(uid) + " still has an account or an agent's record",
                "agentuser list, and destroy that agent", ErrorKind::kExists);
  }
  // Root acts for the directory's owner. The keeper checks again whose it is.
  struct stat status {};
  const auto owner = call.caller.uid == 0 && ::lstat(directory.c_str(), &status) == 0
                         ? find_user(status.st_uid)
                         : call.caller;
  if (!owner || accounts::is_agent_account(owner->uid))
    throw Error(directory + " belongs to no person", "give it to one", ErrorKind::kInvalid);
  const TreeJob job{.config = {.owner = *owner,
                               .agent = accounts::agent_identity(AgentName("gone"), uid),
                               .agents = accounts::all_agent_uids(),
                               .trees = {{.path = directory}}},
                    .is_release = true,
                    .is_reclaim = true,
                    .is_roots_reclaim = call.caller.uid == 0};
  call.detail = "uid " + std::to_string(uid) + " in " + directory;
  const auto result = unpack<HandBackResult>(
      workspace::ask_keeper("hand-back", pack(job), call.request.report).bytes);
  call.has_acted = true;
  if (result.unfinished)
    throw Error(printable(*result.unfinished),
                "mend that; with sudo, it also takes what was never shared with you");
  return "{}";
}

bus::BusReply Methods::list(Call& call) {
  std::vector<AgentRow> rows;
  for (const auto& agent : store_.all()) {
    const auto record = agent->record();
    if (!call.options.flag("all") && !is_owner(call.caller, *record)) continue;
    // `stop --all` needs this list, so an error about one agent costs only its time of expiry.
    std::optional<Time> expires;
    run_and_log([&] { expires = agents::current_permit(*agent).expires; });
    rows.push_back(agent_row(*record, expires));
  }
  return public_json(rows);
}

bus::BusReply Methods::allow(Call& call) {
  return change_rule(call, call.options.required_text("host"), true);
}

bus::BusReply Methods::deny(Call& call) {
  return change_rule(call, call.options.required_text("host"), false);
}

bus::BusReply Methods::change_rule(Call& call, const std::string& host, bool allows) {
  const auto lock = call.agent->lock();
  const agents::ChangeResult result = lifecycle_.modify(
      call.agent, {.change = {.rule = std::pair(host, allows)}}, call.request.report);
  call.detail = result.proposal.settings.rule.rule;
  return public_json(result.proposal.settings.rule);
}

}  // namespace agentuser::root::daemon
