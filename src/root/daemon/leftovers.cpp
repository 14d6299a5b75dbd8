#include "root/daemon/leftovers.h"

#include "lib/base/cgroup.h"
#include "root/accounts/account.h"
#include "root/accounts/pam_check.h"

namespace agentuser::root::daemon {
namespace {

constexpr char kFixCommand[] = "sudo agentuser doctor --fix";

std::optional<Leftover> problem_of(const agents::AgentPtr& agent,
                                   const std::shared_ptr<const agents::Record>& record,
                                   agents::Lifecycle& lifecycle) {
  const std::string name = record->name.str();
  if (record->phase != agents::Phase::kReady) {
    return {{"an operation on " + name + " did not finish" +
                 (record->unfinished ? ": " + *record->unfinished : ""),
             kFixCommand, [agent, &lifecycle] {
               const auto held = agent->lock();
               lifecycle.recover(agent);
             }}};
  }
  // A filesystem that is not mounted looks the same.
  if (!accounts::has_home(record->name)) {
    return {{"the home of " + name + " is missing from " + kHomesDirectory,
             "bring it back, or: sudo agentuser destroy " + name}};
  }
  if (!accounts::account_is_whole(record->name, record->uid)) {
    return {{"the account or the marker of " + name + " was removed by hand", kFixCommand,
             [agent, record] {
               const auto held = agent->lock();
               accounts::restore_account(record->name, record->uid);
             }}};
  }
  if (agents::find_owner(*record)) {
    if (!accounts::last_refusal_by_pam(record->owner_name, std::chrono::hours(1)))
      return std::nullopt;
    return {{"PAM refuses the owner of " + name,
             "unlock that account, or: " + agents::remedy_without_owner(*record)}};
  }
  // A directory service that is down looks the same, so this is for a person to decide.
  return {{"the owner of " + name + " no longer exists", agents::remedy_without_owner(*record)}};
}

void find_broken_agents(std::vector<Leftover>& found, const agents::AgentStore& store,
                        agents::Lifecycle& lifecycle) {
  for (const auto& [name, error] : store.damaged())
    found.push_back({error.what(), error.next_step() + "; or see RECOVERY in agentuserd(8)"});
  for (const auto& agent : store.all()) {
    // The daemon itself takes the lock after each logout, so a busy agent is examined too. Only an
    // operation leaves the ready phase, and it stores that before it removes anything.
    const auto lock = agent->try_lock();
    const auto record = agent->record();
    if (!lock && record->phase != agents::Phase::kReady) continue;
    auto problem = problem_of(agent, record, lifecycle);
    if (problem && agent->record() == record) found.push_back(std::move(*problem));
  }
}

/// Checked again under the lock that `create` takes, since the name may be in use by now.
std::function<void()> if_still_unclaimed(agents::AgentStore& store, const AgentName& name,
                                         std::function<void()> mend) {
  return [&store, name, mend = std::move(mend)] {
    const auto claims = store.lock_claims();
    if (!store.find(name)) mend();
  };
}

void find_unrecorded_accounts(std::vector<Leftover>& found, agents::AgentStore& store) {
  const auto is_recorded = [&](const std::string& name) {
    return !AgentName::is_valid(name) || store.damaged().contains(name) ||
           store.find(AgentName(name));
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
                     kFixCommand, if_still_unclaimed(store, AgentName(name), [name, uid] {
                       accounts::remove_account(AgentName(name), *uid);
                     })});
  }
  for (const auto& name : list_directory(kHomesDirectory)) {
    if (is_recorded(name) || marked.contains(name)) continue;
    const std::string home = join_path(kHomesDirectory, name);
    found.push_back({home + " belongs to no agent", kFixCommand,
                     if_still_unclaimed(store, AgentName(name), [home] { remove_tree(home); })});
  }
}

void find_unrecorded_sandboxes(std::vector<Leftover>& found, const agents::AgentStore& store,
                               agents::Sandboxes& sandboxes) {
  const Cgroup all("/sys/fs/cgroup/agentuser.slice");
  for (const auto& owners : all.children(".slice")) {
    for (const auto& slice : all.child(owners).children(".slice")) {
      const auto parts = split(split(slice, '.')[0], '-');
      const auto owner = parts.size() == 3 ? parse_integer<uid_t>(parts[1]) : std::nullopt;
      const auto uid = owner ? parse_integer<uid_t>(parts[2]) : std::nullopt;
      if (!uid || store.find(*uid)) continue;
      found.push_back({slice + " belongs to no agent", kFixCommand,
                       [&sandboxes, owner, uid] { sandboxes.stop(*owner, *uid); }});
    }
  }
}

}  // namespace

std::vector<Leftover> find_leftovers(agents::AgentStore& store, agents::Sandboxes& sandboxes,
                                     agents::Lifecycle& lifecycle) {
  std::vector<Leftover> found;
  find_broken_agents(found, store, lifecycle);
  // Before the accounts, whose homes must not be removed under running processes.
  find_unrecorded_sandboxes(found, store, sandboxes);
  find_unrecorded_accounts(found, store);
  return found;
}

}  // namespace agentuser::root::daemon
