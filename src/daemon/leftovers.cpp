#include "daemon/leftovers.h"

#include <set>

#include "accounts/account.h"
#include "base/files.h"
#include "base/locations.h"
#include "base/text.h"

namespace agentuser {
namespace {

constexpr char kFixCommand[] = "sudo agentuser doctor --fix";

void find_broken_agents(std::vector<Leftover>& found, const Registry& registry,
                        Lifecycle& lifecycle) {
  for (const auto& [name, error] : registry.damaged())
    found.push_back({error.what(), error.next_step() + "; or see RECOVERY in agentuserd(8)"});
  for (const auto& agent : registry.all()) {
    const auto lock = agent->try_lock();
    if (!lock) continue;  // It is being worked on.
    const auto record = agent->record();
    const std::string name = record->name.str();
    if (record->phase != Phase::kReady) {
      found.push_back(
          {"an operation on " + name + " did not finish", kFixCommand, [agent, &lifecycle] {
             const auto held = agent->lock();
             lifecycle.recover(agent);
           }});
    } else if (!has_home(record->name)) {
      // A filesystem that is not mounted looks the same.
      found.push_back({"the home of " + name + " is missing from " + kHomesDirectory,
                       "bring it back, or: sudo agentuser destroy " + name});
    } else if (!account_is_whole(record->name, record->uid)) {
      found.push_back({"the account or the marker of " + name + " was removed by hand", kFixCommand,
                       [agent, record] {
                         const auto held = agent->lock();
                         restore_account(record->name, record->uid);
                       }});
    } else if (!find_owner(*record)) {
      // A directory service that is down looks the same, so this is for a person to decide.
      found.push_back(
          {"the owner of " + name + " no longer exists", "sudo agentuser destroy " + name});
    }
  }
}

/// Checked again under the lock that `create` takes, since the name may be in use by now.
std::function<void()> if_still_unclaimed(Registry& registry, const AgentName& name,
                                         std::function<void()> mend) {
  return [&registry, name, mend = std::move(mend)] {
    const auto claims = registry.lock_claims();
    if (!registry.find(name)) mend();
  };
}

void find_unrecorded_accounts(std::vector<Leftover>& found, Registry& registry) {
  const auto is_recorded = [&](const std::string& name) {
    return !AgentName::is_valid(name) || registry.damaged().contains(name) ||
           registry.find(AgentName(name));
  };
  std::set<std::string> marked;
  for (const auto& entry : list_directory(kMarkersDirectory)) {
    const auto uid = parse_integer<uid_t>(entry);
    const std::string user(
        trim(read_file_if_present(join_path(kMarkersDirectory, entry)).value_or("")));
    const std::string name = user.substr(user.find('-') + 1);
    if (!uid || is_recorded(name)) continue;
    marked.insert(name);
    found.push_back({"the account " + user + " has no record, so nothing can return what uid " +
                         entry + " has in a project",
                     kFixCommand, if_still_unclaimed(registry, AgentName(name), [name, uid] {
                       remove_account(AgentName(name), *uid);
                     })});
  }
  for (const auto& name : list_directory(kHomesDirectory)) {
    if (is_recorded(name) || marked.contains(name)) continue;
    const std::string home = join_path(kHomesDirectory, name);
    found.push_back({home + " belongs to no agent", kFixCommand,
                     if_still_unclaimed(registry, AgentName(name), [home] { remove_tree(home); })});
  }
}

void find_unrecorded_sandboxes(std::vector<Leftover>& found, const Registry& registry,
                               Sandboxes& sandboxes) {
  const Cgroup all("/sys/fs/cgroup/agentuser.slice");
  for (const auto& owners : all.children(".slice")) {
    for (const auto& slice : all.child(owners).children(".slice")) {
      const auto parts = split(split(slice, '.')[0], '-');
      const auto owner = parts.size() == 3 ? parse_integer<uid_t>(parts[1]) : std::nullopt;
      const auto uid = owner ? parse_integer<uid_t>(parts[2]) : std::nullopt;
      if (!uid || registry.find(*uid)) continue;
      found.push_back({slice + " belongs to no agent", kFixCommand,
                       [&sandboxes, owner, uid] { sandboxes.stop(*owner, *uid); }});
    }
  }
}

}  // namespace

std::vector<Leftover> find_leftovers(Registry& registry, Sandboxes& sandboxes,
                                     Lifecycle& lifecycle) {
  std::vector<Leftover> found;
  find_broken_agents(found, registry, lifecycle);
  // Before the accounts, whose homes must not be removed under running processes.
  find_unrecorded_sandboxes(found, registry, sandboxes);
  find_unrecorded_accounts(found, registry);
  return found;
}

}  // namespace agentuser
