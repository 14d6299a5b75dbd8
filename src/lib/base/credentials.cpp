#include "lib/base/credentials.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <mutex>

#include "lib/base/error.h"
#include "lib/base/process.h"

namespace agentuser::inline base {
namespace {

/// Runs a getpwnam_r-like call, growing `buffer` until the entry fits.
template <typename Entry, typename Key, typename Lookup>
bool ask_nss(Lookup lookup, Key key, Entry& entry, std::vector<char>& buffer) {
  constexpr std::size_t kLargestEntry = 16U << 20U;
  for (buffer.resize(4096);; buffer.resize(buffer.size() * 4)) {
    Entry* found = nullptr;
    const int result = lookup(key, &entry, buffer.data(), buffer.size(), &found);
    if (result == 0 || result == ENOENT || result == ESRCH) return found != nullptr;
    if (result != ERANGE || buffer.size() >= kLargestEntry) {
      throw SystemError("cannot read the user database", result);
    }
  }
}

/// With some modules, such as extrausers, getgrouplist() walks a list that all threads share.
std::mutex group_list;

template <typename Key, typename Lookup>
std::optional<Identity> find_identity(Lookup lookup, Key key) {
  passwd entry{};
  std::vector<char> buffer;
  if (!ask_nss(lookup, key, entry, buffer)) return std::nullopt;
  const std::scoped_lock lock(group_list);
  int count = 32;
  std::vector<gid_t> groups;
  do {
    groups.resize(static_cast<std::size_t>(count));
  } while (::getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) < 0);
  groups.resize(static_cast<std::size_t>(count));
  return Identity{entry.pw_name, entry.pw_uid, entry.pw_gid, groups, entry.pw_dir, entry.pw_shell};
}

using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

void exchange_capabilities(long call, CapabilitySets& sets) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  check(::syscall(call, &header, sets.data()), "change capabilities");
}

/// The C library's setgroups() would change every thread.
long set_thread_groups(const std::vector<gid_t>& groups) {
  return ::syscall(SYS_setgroups, groups.size(), groups.data());
}

bool set_file_ids(uid_t uid, gid_t gid) {
  ::setfsgid(gid);
  ::setfsuid(uid);
  // These report no errors, but a second call returns what the first one set.
  return static_cast<gid_t>(::setfsgid(gid)) == gid && static_cast<uid_t>(::setfsuid(uid)) == uid;
}

/// Sets the user's ids, but with `effective_gid` as the effective and saved group.
void take_ids(const Identity& user, gid_t effective_gid) {
  check(::setgroups(user.groups.size(), user.groups.data()), "take the groups of", user.name);
  check(::setresgid(user.gid, effective_gid, effective_gid), "take the group of", user.name);
  check(::setresuid(user.uid, user.uid, user.uid), "become", user.name);
  CapabilitySets none{};
  exchange_capabilities(SYS_capset, none);
  check(::prctl(PR_SET_DUMPABLE, 0), "forbid tracing");

  std::array<uid_t, 3> uids{};
  std::array<gid_t, 3> gids{};
  check(::getresuid(uids.data(), &uids[1], &uids[2]), "read the user ids");
  check(::getresgid(gids.data(), &gids[1], &gids[2]), "read the group ids");
  if (uids != std::array{user.uid, user.uid, user.uid} ||
      gids != std::array{user.gid, effective_gid, effective_gid}) {
    throw Error("the process kept other ids after becoming " + user.name);
  }
}

}  // namespace

std::optional<Identity> find_user(uid_t uid) { return find_identity(::getpwuid_r, uid); }

std::optional<Identity> find_user(const std::string& name) {
  return find_identity(::getpwnam_r, name.c_str());
}

std::optional<gid_t> find_group(const std::string& name) {
  group entry{};
  std::vector<char> buffer;
  if (!ask_nss(::getgrnam_r, name.c_str(), entry, buffer)) return std::nullopt;
  return entry.gr_gid;
}

std::optional<std::string> find_group_name(gid_t gid) {
  group entry{};
  std::vector<char> buffer;
  if (!ask_nss(::getgrgid_r, gid, entry, buffer)) return std::nullopt;
  return entry.gr_name;
}

void become(const Identity& user) { take_ids(user, user.gid); }

void execute_as(const Identity& user, const std::vector<std::string>& arguments,
                const std::vector<int>& kept) {
  check(::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC), "withhold descriptors");
  for (const int fd : kept) {
    if (fd >= 0) check(::fcntl(fd, F_SETFD, 0), "pass on a descriptor");
  }
  drop_bounding_set();
  forbid_new_privileges();
  // exec makes a process dumpable again unless its real and effective groups differ. The user could
  // then trace it and take what root opened for it. No system gives out the group 65535.
  constexpr gid_t kMarkerGroup = 65535;
  take_ids(user, user.gid == kMarkerGroup ? kMarkerGroup - 1 : kMarkerGroup);
  ::execv(arguments.at(0).c_str(), c_strings(arguments).data());
  throw_errno("run", arguments[0]);
}

void finish_dropping_privilege() {
  check(::setresgid(::getgid(), ::getgid(), ::getgid()), "give up the marker group");
  check(::prctl(PR_SET_DUMPABLE, 0), "forbid tracing");
}

void drop_bounding_set() {
  for (int capability = 0; ::prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    check(::prctl(PR_CAPBSET_DROP, capability), "drop a capability");
  }
}

void forbid_new_privileges() {
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
}

FileCredentials::FileCredentials(const Identity& user, Reach reach)
    : saved_groups_(static_cast<std::size_t>(check(::getgroups(0, nullptr), "read the groups"))) {
  check(::getgroups(static_cast<int>(saved_groups_.size()), saved_groups_.data()),
        "read the groups");
  try {
    check(set_thread_groups(user.groups), "take the groups of", user.name);
    // Leaving file uid 0 also clears the capabilities that override permissions.
    if (!set_file_ids(user.uid, user.gid)) throw Error("cannot open files as " + user.name);
    if (reach == Reach::kReadAnything) {
      CapabilitySets sets{};
      exchange_capabilities(SYS_capget, sets);
      sets[0].effective |= CAP_TO_MASK(CAP_DAC_READ_SEARCH);
      exchange_capabilities(SYS_capset, sets);
    }
  } catch (const Error&) {
    restore();
    throw;
  }
}

FileCredentials::~FileCredentials() { restore(); }

void FileCredentials::restore() noexcept {
  const int saved = errno;
  // Going on as the wrong user is worse than stopping.
  if (!set_file_ids(::geteuid(), ::getegid()) || set_thread_groups(saved_groups_) < 0) std::abort();
  errno = saved;
}

}  // namespace agentuser::inline base
