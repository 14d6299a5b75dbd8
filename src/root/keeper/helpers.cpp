#include "root/keeper/helpers.h"

#include <poll.h>
#include <seccomp.h>
#include <unistd.h>

#include <memory>

#include "lib/protocol/keeper_messages.h"
#include "root/keeper/owner_credentials.h"
#include "root/keeper/processes.h"

namespace agentuser::root::keeper {
namespace {

/// No call here opens a file, makes a socket or starts a program.
constexpr std::array kHelperCalls{
    "brk",         "chmod",           "close",    "exit_group", "fchmodat",     "fstat",  "fstat64",
    "fstatat64",   "futex",           "getxattr", "madvise",    "mmap",         "mmap2",  "mremap",
    "munmap",      "newfstatat",      "poll",     "ppoll",      "ppoll_time64", "read",   "recvmsg",
    "removexattr", "restart_syscall", "sendmsg",  "setxattr",   "stat",         "stat64", "statx",
    "write"};

void allow_only_helper_calls() {
  const std::unique_ptr<void, void (*)(scmp_filter_ctx)> filter(
      ::seccomp_init(SCMP_ACT_ERRNO(EPERM)), ::seccomp_release);
  bool built = filter != nullptr;
  for (const char* name : kHelperCalls) {
    // Each architecture has only some of these.
    const int call = ::seccomp_syscall_resolve_name(name);
    built = built && (call < 0 || ::seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 0) == 0);
  }
  if (!built || ::seccomp_load(filter.get()) < 0) throw Error("cannot install a seccomp filter");
}

/// Afterwards the only paths that exist are "/N", for the process's own descriptors.
void confine_helper(const Identity& user) {
  check(::chroot("/proc/self/fd"), "hide the filesystem");
  check(::chdir("/"), "hide the filesystem");
  drop_bounding_set();
  become(user);
  forbid_new_privileges();
  allow_only_helper_calls();
}

void answer_repair(char request, tree::Inode& file, const tree::Parties& parties,
                   tree::PrivateData private_data) {
  if (request == kUnlockRequest && file.is_directory() && file.uid() == parties.agent) {
    tree::unlock_directory(file);
    file.refresh();
  }
  tree::repair(file, parties, private_data);
}

}  // namespace

void run_acl_helper(const KeeperConfig& config, int socket) {
  const tree::Parties parties = tree::parties_of(config);
  confine_helper(config.agent);
  answer_requests(socket, [&](char request, Fd sent) {
    tree::Inode file(std::move(sent), false, "/");
    if (file.uid() != parties.agent) throw Error("a file is not the agent's");
    answer_repair(request, file, parties, tree::PrivateData::kLeft);
  });
}

// A repair gives one party of a file no more than the other has. It is made on the descriptor, and
// only to a file that is the owner's, the agent's, or another agent's that the owner shares
// already.
Fd start_root_acl_helper(const TreeJob& job, const std::vector<tree::OpenTree>& trees) {
  const tree::Parties parties = tree::parties_of(job.config);
  std::set<std::uint64_t> mounts;
  for (const tree::OpenTree& tree : trees) mounts.insert(tree.top.mount());
  // A release hands private data back too, so the guard has to look at it first.
  const auto private_data = job.is_release ? tree::PrivateData::kShared : tree::PrivateData::kLeft;
  auto ends = make_socket_pair();
  start_process({ends.second.get()}, [&] {
    OwnerCredentials credentials(job.config.owner, FileCredentials::Reach::kUserOnly);
    answer_requests(ends.second.get(), [&](char request, Fd sent) {
      tree::Inode file(std::move(sent));
      if (!mounts.contains(file.mount())) throw Error("a file is on another filesystem");
      const bool is_shared_by_peer = parties.peers.contains(file.uid()) &&
                                     file.permissions().access.users.contains(parties.owner);
      if (file.uid() != parties.owner && file.uid() != parties.agent && !is_shared_by_peer) {
        throw Error("a file is neither the owner's nor an agent's");
      }
      credentials.as_owner_of(file, [&] { answer_repair(request, file, parties, private_data); });
    });
  });
  return std::move(ends.first);
}

void run_event_reader(const KeeperConfig& config, int fanotify, int socket) {
  confine_helper(config.owner);
  std::string events(kEventBufferSize, '\0');
  for (;;) {
    std::array<pollfd, 2> sources{{{fanotify, POLLIN, 0}, {socket, POLLIN, 0}}};
    check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), -1)), "wait for events");
    const bool is_barrier = sources[1].revents != 0;
    if (is_barrier && !receive_packet(socket, 1)) return;
    // A barrier waits for a bounded number of reads, because writes can come faster than those.
    int reads = is_barrier ? 1024 : 1;
    ssize_t size = 0;
    while (reads-- > 0 && (size = ::read(fanotify, events.data(), events.size())) > 0)
      send_packet(socket, {events.data(), static_cast<std::size_t>(size)});
    if (is_barrier) send_packet(socket, kEventBarrier);
    // A pause lets the kernel merge a busy tree's events, and spares the writer our wake-ups.
    constexpr int kPauseMilliseconds = 2;
    if (size < static_cast<ssize_t>(events.size() / 2)) ::poll(&sources[1], 1, kPauseMilliseconds);
  }
}

}  // namespace agentuser::root::keeper
