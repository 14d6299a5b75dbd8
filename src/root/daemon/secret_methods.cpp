// The methods that keep secrets and shared sign-ins. No value leaves root except for an agent's own
// gateway or environment.
#include "root/agents/sandbox_inputs.h"
#include "root/agents/sign_ins.h"
#include "root/daemon/access.h"
#include "root/daemon/methods.h"

namespace agentuser::root::daemon {
namespace {

/// A call that names no agent reaches only the caller's own file, unless it is root's.
agents::SecretFile file_of(const Call& call) {
  if (const auto group = call.options.text("group")) {
    if (call.caller.uid != 0)
      throw Error("only root can manage a group's keys", "the same command with sudo",
                  ErrorKind::kDenied);
    if (call.agent) throw Error("give either an agent or a group", {}, ErrorKind::kInvalid);
    return agents::SecretFile::of_group(*group);
  }
  return call.agent ? agents::SecretFile(call.agent->record()->name)
                    : agents::SecretFile(call.caller.uid, call.caller.name);
}

SecretUses secrets_of(const Call& call) {
  return agents::uses_of(call.agent ? agents::load_secrets(*call.agent->record())
                                    : file_of(call).load());
}

/// Whoever renews a token and forgets its host does not mean to hand it to the agent.
void require_host_again(const SecretUses& stored, const std::string& variable,
                        const SecretUse& use) {
  const auto known = stored.find(variable);
  if (known == stored.end() || known->second.group != use.group) return;
  const bool loses_host = !known->second.url.empty() && use.url.empty();
  if (!loses_host && (known->second.header.empty() || !use.header.empty())) return;
  const std::string flag = loses_host ? "--host" : "--header";
  throw Error(variable + " is stored with " + flag + ", and would lose that",
              "give " + flag + " again, or remove the secret first", ErrorKind::kInvalid);
}

}  // namespace

void Methods::update_sandbox(agents::Agent& agent, const std::optional<Opaque>& tools) {
  const auto record = agent.record();
  if (agents::state_of(*record) == agents::SandboxState::kStopped) return;
  try {
    // PAM is not asked, since its silence must not end what runs.
    const agents::AgentPermit permit = agents::current_permit(agent);
    if (permit.refusal) throw from_error_reply(*permit.refusal);
    sandboxes_.update(*record, permit, agents::Occasion::kChange, tools);
  } catch (const std::exception&) {
    sandboxes_.stop(*record);  // Otherwise a key that was taken away would stay in use.
    throw;
  }
}

Opaque Methods::renew_tools(agents::Agent& agent, const agents::AgentPermit& permit) {
  const auto record = agent.record();
  const FoundTools found =
      agents::find_owner_tools(*record, permit, store_.trees_besides(record->name));
  agents::store_owner_tools(record->name, found);
  return found.tools;
}

void Methods::update_shared_sandboxes(Call& call, bool renews_tools) {
  const auto group = call.options.text("group");
  std::vector<std::string> failed;
  for (const agents::AgentPtr& agent : store_.all()) {
    const auto record = agent->record();
    if (!group && !is_owner(call.caller, *record)) continue;
    const int status = run_and_log([&] {
      if (group && !agents::is_in_group(*record, *group)) return;
      const auto lock = agent->lock();
      std::optional<Opaque> tools;
      if (renews_tools)
        run_and_log([&] { tools = renew_tools(*agent, agents::require_permit(*agent)); });
      update_sandbox(*agent, tools);
    });
    if (status != 0 && store_.find(record->name) == agent) failed.push_back(record->name.str());
  }
  if (failed.empty()) return;
  call.has_acted = true;
  throw Error("the change is stored, but these agents could not follow it and were told to stop: " +
                  join(failed, ", "),
              "agentuser status " + failed.front());
}

bus::BusReply Methods::set_secret(Call& call) {
  const std::string variable = call.options.required_text("variable");
  const agents::SecretFile file = file_of(call);
  const auto group = call.options.text("group");
  SecretUse use{.url = call.options.text("host").value_or(""),
                .header = call.options.text("header").value_or(""),
                .is_for_all = !call.agent && !group,
                .group = group.value_or("")};
  if (group && !find_group(*group)) {
    throw Error("there is no group " + printable(group->substr(0, 80)), "getent group",
                ErrorKind::kNotFound);
  }
  if (call.options.text("host") == "")
    throw Error("the host is empty", "--host api.example.org", ErrorKind::kInvalid);
  SecretsRequest request{file.operand(), {{variable, use}}, read_local_presets(), {}, {}, true};

  // A key goes to the provider that the owner uses now, which may be new since the last start.
  std::unique_lock<std::shared_mutex> lock;
  if (call.agent) {
    lock = call.agent->lock();
    const agents::AgentPermit permit = agents::require_permit(*call.agent);
    request.settings = permit.settings;
    request.tools = renew_tools(*call.agent, permit);
  } else if (!group) {
    std::vector<std::string> trees;
    for (const auto& other : store_.trees_besides(std::nullopt)) trees.push_back(other.tree.path);
    request.tools = agents::find_owner_providers(
        call.caller,
        call.options.texts("environment").value_or(std::map<std::string, std::string>()), trees);
  }
  const SecretRow row = agents::ask_planner(request).at(0);
  use.origin = row.origin.value_or("");
  require_host_again(secrets_of(call), variable, use);
  file.store(variable, call.options.required_text("value"), use);
  call.detail = variable + (use.origin.empty() ? "" : " for " + use.origin) +
                (group ? " " + file.operand() : "");
  call.agent ? update_sandbox(*call.agent, request.tools)
             : update_shared_sandboxes(call, row.kind == "gateway" && !group);
  return public_json(row);
}

bus::BusReply Methods::remove_secret(Call& call) {
  call.detail = call.options.required_text("variable");
  const auto lock = call.agent ? call.agent->lock() : std::unique_lock<std::shared_mutex>();
  file_of(call).forget(call.detail);
  if (call.options.text("group")) call.detail += " " + file_of(call).operand();
  call.agent ? update_sandbox(*call.agent) : update_shared_sandboxes(call, false);
  return "{}";
}

bus::BusReply Methods::login(Call& call) {
  call.detail = call.options.required_text("preset");
  return dump_json({{"created", agents::open_sign_in(call.caller, call.detail)}});
}

bus::BusReply Methods::logout(Call& call) {
  call.detail = call.options.required_text("preset");
  agents::remove_sign_in(call.caller, call.detail);
  return "{}";
}

bus::BusReply Methods::list_secrets(Call& call) {
  // The lock keeps the name from passing to someone else's agent meanwhile.
  const auto lock = call.agent ? call.agent->lock_shared() : std::shared_lock<std::shared_mutex>();
  SecretsRequest request{file_of(call).operand(), secrets_of(call)};
  if (request.variables.empty()) return "[]";
  request.local_presets = read_local_presets();
  if (call.agent) {
    request.settings = agents::current_permit(*call.agent).settings;
    request.tools = agents::stored_owner_tools(call.agent->record()->name);
  }
  return public_json(agents::ask_planner(request));
}

}  // namespace agentuser::root::daemon
