#include "agents/terms.h"

#include <unistd.h>

#include <algorithm>

#include "accounts/account.h"
#include "base/error.h"
#include "base/files.h"
#include "base/locations.h"
#include "settings/document.h"
#include "units/cgroup.h"

namespace agentuser {
namespace {

void require_project_roots(const Record& record, const Ceiling& ceiling) {
  if (!ceiling.project_roots) return;
  for (const auto& tree : record.grant.trees) {
    const auto holds_tree = [&](const std::string& root) { return is_within(tree.path, root); };
    if (std::ranges::none_of(*ceiling.project_roots, holds_tree)) {
      throw Error(tree.path + " is outside " + ceiling.source("project_roots"),
                  "agentuser destroy " + record.name.str(), ErrorKind::kDenied);
    }
  }
}

}  // namespace

Allowance allowance_of(const Identity& owner) {
  Allowance allowance{.owner = owner, .policy = load_policy(kConfigDirectory)};
  std::vector<std::string> groups;
  // A directory service can be slow to name groups, and most policies do not ask.
  if (!allowance.policy.group_ceilings.empty()) {
    for (const gid_t gid : owner.groups) {
      if (auto name = find_group_name(gid)) groups.push_back(std::move(*name));
    }
  }
  allowance.ceiling = ceiling_for(allowance.policy, groups);
  allowance.machine = {
      static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)), owner.home};
  return allowance;
}

std::optional<Identity> find_owner(const Record& record) {
  auto owner = find_user(record.owner_name);
  return owner && owner->uid == record.owner_uid ? owner : std::nullopt;
}

Identity require_owner(const Record& record) {
  auto owner = find_owner(record);
  if (owner && !account_has_expired(owner->name)) return std::move(*owner);
  throw Error("the account of " + record.owner_name + ", the owner of " + record.name.str() +
                  (owner ? ", has expired" : ", no longer exists"),
              "sudo agentuser destroy " + record.name.str(), ErrorKind::kDenied);
}

bool policy_is_valid() try {
  load_policy(kConfigDirectory);
  return true;
} catch (const Error&) {
  return false;
}

std::optional<std::chrono::seconds> lifetime_for(const Record& record) try {
  const auto owner = find_owner(record);
  return owner ? allowance_of(*owner).ceiling.lifetime : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Time> expiry_of(const Record& record, std::optional<std::chrono::seconds> lifetime) {
  auto life = record.grant.settings.expires;
  if (lifetime) life = std::min(life.value_or(*lifetime), *lifetime);
  if (!life) return std::nullopt;
  return record.created + *life;
}

void keep_granted_defaults(Policy& policy, const Settings& granted) {
  const Json kept = settings_to_json(granted);
  for (const char* key : {"/share", "/expires", "/files/writable", "/files/expose"}) {
    const Json::json_pointer place(key);
    policy.defaults[place] = kept.at(place);
  }
}

Terms terms_of(const Record& record) {
  Terms terms{allowance_of(require_owner(record))};
  keep_granted_defaults(terms.policy, record.grant.settings);
  terms.settings = bind_settings(record.document, terms.policy, terms.ceiling, terms.machine);
  const auto expiry = expiry_of(record, terms.ceiling.lifetime);
  if (expiry && *expiry <= current_time()) {
    throw Error(record.name.str() + " expired at " + format_time(*expiry),
                record.grant.settings.share == ShareMode::kReview
                    ? "agentuser diff " + record.name.str() + ", then apply or discard"
                    : "create it again",
                ErrorKind::kDenied);
  }
  require_project_roots(record, terms.ceiling);
  require_enforceable(terms);
  return terms;
}

Enforceable probe_enforceable() {
  const Cgroup root("/sys/fs/cgroup");
  // The daemon's own unit has an address filter, so it shows whether they get attached.
  return {root.has_controller("memory"), root.has_controller("cpu"), root.has_controller("pids"),
          Cgroup::own().has_ip_filter()};
}

void require_enforceable(const Terms& terms) {
  const Enforceable can = probe_enforceable();
  const auto require = [&](Limit Limits::*limit, bool available, const std::string& key,
                           const std::string& controller) {
    const Limit& own = terms.settings.limits.*limit;
    const bool in_ceiling = (terms.ceiling.limits.*limit).value.has_value();
    if (available || !((own.required && own.value) || in_ceiling)) return;
    throw Error("cannot enforce " + (in_ceiling ? terms.ceiling.source(key) : "limits." + key) +
                    ": the cgroup controller '" + controller + "' is not available on this machine",
                "agentuser doctor", ErrorKind::kDenied);
  };
  require(&Limits::memory_bytes, can.memory, "memory", "memory");
  require(&Limits::cpu_percent, can.cpu, "cpu", "cpu");
  require(&Limits::tasks, can.tasks, "tasks", "pids");
  if (terms.settings.network.mode == NetworkMode::kHost && !can.ip_filter) {
    throw Error(
        "cannot use the network mode 'host': this machine does not attach systemd's IP filter",
        "the mode 'internet'", ErrorKind::kDenied);
  }
}

Share share_of(const Record& record, const Grant& grant) {
  const Identity departed{
      record.owner_name, record.owner_uid, record.owner_gid, {record.owner_gid}};
  return {record.name,
          find_owner(record).value_or(departed),
          agent_identity(record.name, record.uid),
          state_path(record.name, "sharing"),
          grant.trees,
          grant.settings};
}

}  // namespace agentuser
