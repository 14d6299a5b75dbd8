#include "lib/mount/id_mapping.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/unix_socket.h"

namespace agentuser::mount {
namespace {

/// Maps every id to itself, except that `one` and `other` change places. A file with an unmapped id
/// could not be changed, and chown to such an id would fail with EOVERFLOW. `own_map` lists the ids
/// that exist, which in a container are not all.
std::string swapping_map(const std::string& own_map, std::uint64_t one, std::uint64_t other) {
  const std::vector<std::string> fields = words(read_file(own_map));
  std::string map;
  const auto add = [&](std::uint64_t from, std::uint64_t to, std::uint64_t count) {
    if (count > 0) map += fmt::format("{} {} {}\n", from, to, count);
  };
  for (std::size_t line = 0; line + 2 < fields.size(); line += 3) {
    std::uint64_t next = std::stoull(fields[line]);
    const std::uint64_t end = next + std::stoull(fields[line + 2]);
    for (const std::uint64_t id : std::set{one, other}) {
      if (id < next || id >= end) continue;
      add(next, next, id - next);
      add(id, id == one ? other : one, 1);
      next = id + 1;
    }
    add(next, next, end - next);
  }
  return map;
}

}  // namespace

// The map lends the agent only the owner's uid and primary group, since an agent is in no other
// group than its own. Files that belong to that group, which all agents share, show as the owner's
// group, so the agent gets nothing from it.
Fd make_id_mapping(const Identity& owner, const Identity& agent) {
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
    write_all(open_file(process + "/uid_map", O_WRONLY).get(),
              swapping_map("/proc/self/uid_map", owner.uid, agent.uid));
    write_all(open_file(process + "/gid_map", O_WRONLY).get(),
              swapping_map("/proc/self/gid_map", owner.gid, agent.gid));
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
