#include "lib/mount/id_mapping.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"

namespace agentuser::mount {
namespace {

/// A file whose group is unmapped cannot be changed, so the owner's other groups map to themselves.
/// The agent is in none of them.
std::string group_map(const Identity& owner, const Identity& agent) {
  // The kernel takes one page, and 340 lines.
  constexpr std::size_t kMaxBytes = 4000;
  constexpr std::size_t kMaxLines = 340;
  std::string map = fmt::format("{} {} 1\n", owner.gid, agent.gid);
  std::set<gid_t> mapped{owner.gid, agent.gid};
  for (const gid_t group : owner.groups) {
    if (map.size() > kMaxBytes || mapped.size() > kMaxLines) break;
    if (mapped.insert(group).second) map += fmt::format("{0} {0} 1\n", group);
  }
  return map;
}

}  // namespace

Fd make_id_mapping(Identity owner, const Identity& agent, RootMapping root) {
  std::string user_map = fmt::format("{} {} 1\n", owner.uid, agent.uid);
  if (root == RootMapping::kKept) {
    if (owner.uid != 0 && agent.uid != 0) user_map += "0 0 1\n";
    owner.groups.insert(owner.groups.begin(), 0);
  }
  auto [ours, theirs] = make_socket_pair();
  const pid_t holder = check(::fork(), "start a process");
  if (holder == 0) {
    // Holds the namespace until the parent has opened it.
    ours.reset();
    char byte = 0;
    const bool held = ::unshare(CLONE_NEWUSER) == 0 && ::write(theirs.get(), &byte, 1) == 1 &&
                      ::read(theirs.get(), &byte, 1) == 0;
    ::_exit(held ? 0 : 1);
  }
  theirs.reset();
  Fd mapping;
  if (receive_packet(ours.get(), 1)) {
    const std::string process = "/proc/" + std::to_string(holder);
    write_all(open_file(process + "/uid_map", O_WRONLY).get(), user_map);
    write_all(open_file(process + "/gid_map", O_WRONLY).get(), group_map(owner, agent));
    mapping = open_file(process + "/ns/user", O_RDONLY);
  }
  ours.reset();
  ::waitpid(holder, nullptr, 0);
  if (!mapping) {
    throw Error("cannot make the user namespace that a mapped mount needs",
                "ask an administrator to set user.max_user_namespaces above 0");
  }
  return mapping;
}

}  // namespace agentuser::mount
