#include "root/agents/permit.h"

#include "lib/base/cgroup.h"
#include "root/accounts/account.h"

namespace agentuser::root::agents {
namespace {

ErrorReply expiry_refusal(const Record& record, Time expiry) {
  const std::string& name = record.name.str();
  const bool has_copy = workspace_of(record, record.grant)->copied_tree().has_value();
  return to_error_reply(
      Error(name + " expired at " + format_time(expiry),
            has_copy ? "agentuser diff " + name + ", then apply or discard" : "create it again",
            ErrorKind::kDenied));
}

}  // namespace

Enforceable probe_enforceable() {
  const Cgroup top("/sys/fs/cgroup");
  // The daemon's own unit has an address filter, so it shows whether they get attached.
  return {top.has_controller("memory"), top.has_controller("cpu"), top.has_controller("pids"),
          Cgroup::own().has_ip_filter()};
}

AgentFacts facts_about(const Record& record, const Identity& owner, ConfigFiles policy) {
  return {.name = record.name.str(),
          .uid = record.uid,
          .owner = owner,
          .created = record.created,
          .document = record.document,
          .granted = record.grant.settings,
          .trees = record.grant.trees,
          .exposed = record.grant.expose,
          .policy = std::move(policy),
          .enforceable = probe_enforceable()};
}

AgentPermit current_permit(Agent& agent, RememberedReply::Age oldest) {
  const auto record = agent.record();
  std::optional<Identity> owner;
  ConfigFiles policy;
  std::optional<ErrorReply> refusal;
  try {
    // Whose ceiling applies is unknown without an owner, and then no policy ends the agent early.
    owner = find_owner(*record);
    if (owner) policy = read_policy_files();
    if (!owner || accounts::account_has_expired(owner->name)) require_owner(*record);
  } catch (const Error& error) {
    refusal = to_error_reply(error);
  }
  AgentFacts facts = facts_about(*record, owner.value_or(Identity()), std::move(policy));
  AgentPermit permit{agent.last_permit.ask(PermitRequest{facts}, oldest), std::move(facts)};
  if (refusal) {
    permit.refusal = refusal;
    permit.settings = record->grant.settings;
  } else if (!permit.refusal && permit.expires && *permit.expires <= current_time()) {
    permit.refusal = expiry_refusal(*record, *permit.expires);
  }
  return permit;
}

AgentPermit require_permit(Agent& agent) {
  AgentPermit permit = current_permit(agent);
  if (permit.refusal) throw from_error_reply(*permit.refusal);
  return permit;
}

}  // namespace agentuser::root::agents
