#include "root/accounts/account.h"

#include <fcntl.h>
#include <shadow.h>
#include <sys/syscall.h>

#include <array>
#include <ctime>
#include <mutex>

#include "lib/base/error.h"
#include "lib/base/failpoint.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/base/uid_range.h"
#include "root/accounts/disk.h"
#include "root/accounts/ssh_key.h"

namespace agentuser::root::accounts {
namespace {

/// The shadow tools give up when they have waited a few seconds for each other.
std::mutex account_tools;

std::string last_uid_file() { return join_path(kStateDirectory, "last-uid"); }
std::string marker_file(uid_t uid) { return join_path(kMarkersDirectory, std::to_string(uid)); }
std::string home_directory(const AgentName& name) { return join_path(kHomesDirectory, name.str()); }

bool is_our_account(const AgentName& name, uid_t uid) {
  const auto account = find_user(name.user());
  return account && account->uid == uid && account->home == home_directory(name);
}

void run_useradd(const AgentName& name, uid_t uid) {
  const std::string number = std::to_string(uid);
  const std::scoped_lock lock(account_tools);
  // clang-format off
  run_checked({"/usr/sbin/useradd", "--uid", number, "--gid", kAgentGroup, "--no-user-group",
               "--groups", "", "--create-home", "--home-dir", home_directory(name),
               // Login screens list only accounts whose shell is in /etc/shells.
               "--shell", kShellProgram, "--comment", "agentuser account", "--no-log-init",
               "--expiredate", "", "--inactive", "-1", "--key", "PASS_MAX_DAYS=-1",
               "--key", "UID_MIN=" + number, "--key", "UID_MAX=" + number, "--key", "HOME_MODE=0700",
               "--key", "SUB_UID_COUNT=0", "--key", "SUB_GID_COUNT=0", name.user()});
  // clang-format on
}

/// In days since 1970, or -1 for never. Empty if the shadow database has no such entry.
std::optional<long> shadow_expiry(const std::string& user) {
  spwd entry{};
  spwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getspnam_r(user.c_str(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? std::optional(entry.sp_expire) : std::nullopt;
}

}  // namespace

void prepare_directories() {
  for (const char* open : {kStateDirectory, kMarkersDirectory, kKeysDirectory})
    make_directory(open, 0755);
  make_directory(parent_path(kSandboxesDirectory), 0755);
  for (const char* closed : {kRecordsDirectory, kHomesDirectory, kDisksDirectory, kOwnersDirectory,
                             kUsageDirectory, kSandboxesDirectory})
    make_directory(closed, 0700);
}

uid_t next_free_uid(uid_t first, uid_t last, const std::set<uid_t>& taken) {
  // The range comes from the planner, which must not be able to name a reserved uid.
  if (!is_agent_uid_range(first, last))
    throw Error("the range of uids is not valid", "agentuser doctor");
  const auto spent = parse_integer<uid_t>(trim(read_file_if_present(last_uid_file()).value_or("")));
  uid_t uid = spent && *spent >= first && *spent <= last ? *spent : last;
  for (uid_t tried = 0; tried <= last - first; ++tried) {
    uid = uid == last ? first : uid + 1;
    if (!taken.contains(uid) && !find_user(uid)) return uid;
  }
  throw Error(
      "every uid from " + std::to_string(first) + " to " + std::to_string(last) + " is in use",
      "destroy an agent, or ask an administrator to widen accounts.uid_range");
}

void spend_uid(uid_t uid) { replace_file(last_uid_file(), std::to_string(uid) + "\n", 0644); }

Identity agent_identity(const AgentName& name, uid_t uid) {
  const auto group = find_group(kAgentGroup);
  if (!group)
    throw Error(std::string("the group ") + kAgentGroup + " does not exist",
                "sudo systemd-sysusers");
  return {name.user(), uid, *group, {*group}, home_directory(name), kShellProgram};
}

void add_account(const AgentName& name, uid_t uid) {
  // A home left by an earlier agent of this name must not pass to this one.
  remove_tree(home_directory(name));
  // The marker comes first, so that PAM never takes the account for a person's.
  replace_file(marker_file(uid), name.user() + "\n", 0644);
  failpoint("marked");
  run_useradd(name, uid);
}

void end_processes_of(const AgentName& name, uid_t uid) {
  if (!is_our_account(name, uid)) return;
  for (const auto& entry : list_directory("/proc")) {
    if (!parse_integer<pid_t>(entry)) continue;
    // The directory stands for the process, so its number cannot come to mean another.
    const Fd process(::open(("/proc/" + entry).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status {};
    if (process && ::fstat(process.get(), &status) == 0 && status.st_uid == uid) {
      ::syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0);
    }
  }
}

void remove_account(const AgentName& name, uid_t uid) {
  set_authorized_key(uid, "");
  end_processes_of(name, uid);
  // A userdel that was cut short leaves the shadow entry, and then cannot find the account.
  if (is_agent_account(uid) && !find_user(name.user()) && shadow_expiry(name.user()))
    run_useradd(name, uid);
  if (is_our_account(name, uid)) {
    // userdel leaves these, and they would pass to the next account of this name.
    for (const char* directory :
         {"/var/spool/cron/crontabs", "/var/lib/systemd/linger", "/var/mail"}) {
      remove_file(join_path(directory, name.user()));
    }
    const std::scoped_lock lock(account_tools);
    // It is forced, because a killed process counts as running until its parent reaps it.
    run_checked({"/usr/sbin/userdel", "--force", name.user()});
  }
  failpoint("account-deleted");
  Disk(name, uid).remove();
  remove_file(marker_file(uid));
}

bool account_is_whole(const AgentName& name, uid_t uid) {
  return is_our_account(name, uid) && is_agent_account(uid);
}

bool has_home(const AgentName& name) { return path_exists(home_directory(name)); }

void restore_account(const AgentName& name, uid_t uid) {
  const bool exists = is_our_account(name, uid);
  // A marker on somebody else's uid would confine that person.
  if (!exists && (find_user(uid) || find_user(name.user()))) {
    throw Error("another account has its name or its uid", "sudo agentuser destroy " + name.str());
  }
  replace_file(marker_file(uid), name.user() + "\n", 0644);
  mount_image_of(home_directory(name));
  if (!exists) run_useradd(name, uid);
}

bool is_agent_account(uid_t uid) { return path_exists(marker_file(uid)); }

std::vector<uid_t> all_agent_uids() {
  std::vector<uid_t> uids;
  for (const auto& name : list_directory(kMarkersDirectory)) {
    if (const auto uid = parse_integer<uid_t>(name)) uids.push_back(*uid);
  }
  return uids;
}

bool account_has_expired(const std::string& user) {
  constexpr std::time_t kSecondsInDay = 86400;
  const long last_day = shadow_expiry(user).value_or(-1);
  return last_day >= 0 && std::time(nullptr) / kSecondsInDay >= last_day;
}

}  // namespace agentuser::root::accounts
