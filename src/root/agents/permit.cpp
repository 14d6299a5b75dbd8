#include "root/agents/permit.h"

#include <fmt/core.h>

#include "lib/base/cgroup.h"
#include "root/accounts/account.h"
#include "root/accounts/disk.h"
#include "root/accounts/pam_check.h"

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
  return {top.has_controller("memory"),  top.has_controller("cpu"),   top.has_controller("pids"),
          Cgroup::own().has_ip_filter(), accounts::can_limit_disks(), top.has_controller("io")};
}

AgentFacts facts_about(const Record& record, const Identity& owner, const ConfigFiles& policy) {
  const Grant& grant = record.grant;
  AgentFacts facts{
      record.name.str(), record.uid,  owner,        record.created, record.document,
      grant.settings,    grant.trees, grant.expose, policy,         probe_enforceable()};
  // A directory service can be slow to name groups, and most policies do not ask.
  for (const ConfigFile& file : policy) {
    if (to_lower(file.text.bytes).find("groups") != std::string::npos) facts.groups.emplace();
  }
  for (const gid_t gid : facts.groups ? owner.groups : std::vector<gid_t>{}) {
    if (auto name = find_group_name(gid)) facts.groups->push_back(std::move(*name));
  }
  return facts;
}

AgentPermit current_permit(Agent& agent) {
  const auto record = agent.record();
  AgentPermit permit{{.settings = record->grant.settings}};
  std::optional<ErrorReply> refusal;
  try {
    // Whose ceiling applies is unknown without an owner, and then no policy ends the agent early.
    const auto owner = find_owner(*record);
    if (owner) permit.facts = facts_about(*record, *owner, read_policy_files());
    if (!owner || accounts::account_has_expired(owner->name)) require_owner(*record);
  } catch (const Error& error) {
    refusal = to_error_reply(error);
  }
  if (permit.facts.name.empty()) permit.facts = facts_about(*record, {}, {});
  try {
    static_cast<Permit&>(permit) = ask_planner(PermitRequest{permit.facts}, &agent.last_permit);
  } catch (const PlannerDown& error) {
    permit.refusal = to_error_reply(Error(error.what(), error.next_step(), ErrorKind::kDenied));
  }
  if (!refusal && !permit.refusal) agent.free_space = permit.free_space;
  // Without the owner or the policy, the planner's settings are not those in force.
  if (refusal) permit.settings = record->grant.settings;
  if (!refusal && permit.expires && *permit.expires <= current_time())
    refusal = expiry_refusal(*record, *permit.expires);
  if (refusal) permit.refusal = refusal;
  return permit;
}

void require_disk_under_ceiling(const AgentStore& store, const Record& record,
                                const Permit& permit) {
  const auto most = permit.owner_limits.disk_bytes.value;
  if (!most) return;
  std::uint64_t others = 0;
  for (const AgentPtr& other : store.all()) {
    if (other->record()->owner_uid == record.owner_uid && other->record()->name != record.name)
      others += accounts::Disk(other->record()->name, other->record()->uid).limit().value_or(0);
  }
  const std::uint64_t left = *most - std::min(*most, others);
  if (permit.limits.disk_bytes.value <= left) return;
  throw Error(fmt::format("the disk limits of your other agents leave {} of the {} MiB that the "
                          "policy's ceiling.disk allows",
                          left >> 20U, *most >> 20U),
              "give this agent or another a smaller --disk, or destroy one", ErrorKind::kDenied);
}

AgentPermit require_permit(Agent& agent) {
  AgentPermit permit = current_permit(agent);
  if (permit.refusal) throw from_error_reply(*permit.refusal);
  accounts::require_admitted_by_pam(permit.facts.owner.name);
  return permit;
}

}  // namespace agentuser::root::agents
