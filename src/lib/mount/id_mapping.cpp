#include "lib/mount/id_mapping.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/base/uid_range.h"
#include "lib/base/unix_socket.h"

namespace agentuser::mount {
namespace {

/// For an id inside: the id outside, or nothing for the start of a private block that is left out.
using Exceptions = std::map<std::uint64_t, std::optional<std::uint64_t>>;

/// The lines that map each id from `next` up to `end` to itself plus `shift`, with exceptions.
std::string map_lines(std::uint64_t next, std::uint64_t end, std::uint64_t shift,
                      const Exceptions& exceptions) {
  std::string map;
  const auto add = [&](std::uint64_t from, std::uint64_t to, std::uint64_t until) {
    if (from < until) map += fmt::format("{} {} {}\n", from, to, until - from);
  };
  for (const auto& [id, outside] : exceptions) {
    if (id < next || id >= end) continue;
    add(next, next + shift, id);
    if (outside) add(id, *outside, id + 1);
    next = id + (outside ? 1 : kPrivateIds);
  }
  add(next, next + shift, end);
  return map;
}

/// Maps every id to itself, except that `one` and `other` change places. A file with an unmapped id
/// could not be changed, and chown to such an id would fail with EOVERFLOW. `own_map` lists the ids
/// that exist, which in a container are not all.
std::string swapping_map(const std::string& own_map, id_t one, id_t other,
                         std::optional<id_t> first_left_out) {
  Exceptions exceptions{{one, other}, {other, one}};
  if (first_left_out) exceptions[*first_left_out] = std::nullopt;
  const std::vector<std::string> fields = words(read_file(own_map));
  std::string map;
  for (std::size_t line = 0; line + 2 < fields.size(); line += 3) {
    const std::uint64_t first = std::stoull(fields[line]);
    map += map_lines(first, first + std::stoull(fields[line + 2]), 0, exceptions);
  }
  return map;
}

/// If the agent's own id is below 65,536, the private id of that number moves to 0.
std::string login_map(id_t agent, id_t first) {
  if (agent < kPrivateIds)
    return map_lines(0, kPrivateIds, first, {{0, first + agent}, {agent, agent}});
  return map_lines(0, kPrivateIds, first, {}) + fmt::format("{0} {0} 1\n", agent);
}

/// Without a `maker`, the namespace belongs to the caller.
Fd make_user_namespace(const std::string& uid_map, const std::string& gid_map,
                       const Identity* maker = nullptr) {
  auto [ours, theirs] = make_socket_pair();
  const pid_t holder = check(::fork(), "start a process");
  if (holder == 0) {
    // Holds the namespace until the parent has opened it.
    ours.reset();
    char byte = 0;
    const bool held = (maker == nullptr || run_and_log([&] { become(*maker); }) == 0) &&
                      ::unshare(CLONE_NEWUSER) == 0 && ::write(theirs.get(), &byte, 1) == 1 &&
                      ::read(theirs.get(), &byte, 1) == 0;
    ::_exit(held ? 0 : 1);
  }
  theirs.reset();
  Fd mapping;
  if (receive_packet(ours.get(), 1)) {
    const std::string process = "/proc/" + std::to_string(holder);
    write_all(open_file(process + "/uid_map", O_WRONLY).get(), uid_map);
    write_all(open_file(process + "/gid_map", O_WRONLY).get(), gid_map);
    mapping = open_file(process + "/ns/user", O_RDONLY);
  }
  ours.reset();
  ::waitpid(holder, nullptr, 0);
  if (mapping) return mapping;
  if (maker != nullptr) {
    throw Error(
        "sandbox.root needs a user namespace, and this kernel lets no ordinary user make one",
        "ask an administrator about user.max_user_namespaces and "
        "kernel.unprivileged_userns_clone, or use --root none");
  }
  throw Error("cannot make the user namespace that a mapped mount needs",
              "ask an administrator to set user.max_user_namespaces above 0");
}

}  // namespace

// The map lends the agent only the owner's uid and primary group, since an agent is in no other
// group than its own. Files that belong to that group, which all agents share, show as the owner's
// group, so the agent gets nothing from it.
Fd make_id_mapping(const Identity& owner, const Identity& agent,
                   std::optional<id_t> first_left_out) {
  return make_user_namespace(
      swapping_map("/proc/self/uid_map", owner.uid, agent.uid, first_left_out),
      swapping_map("/proc/self/gid_map", owner.gid, agent.gid, first_left_out));
}

Fd make_system_mapping(const Identity& agent, id_t first) {
  return make_user_namespace(map_lines(0, kPrivateIds, first, {{0, agent.uid}}),
                             map_lines(0, kPrivateIds, first, {{0, agent.gid}}));
}

// The agent has every capability in there, over the ids that are mapped and no others.
Fd make_login_namespace(const Identity& agent, id_t first) {
  return make_user_namespace(login_map(agent.uid, first), login_map(agent.gid, first), &agent);
}

Fd make_root_namespace() {
  const auto map = [](id_t agent) {
    return map_lines(0, kPrivateIds, 0, {{0, agent}, {agent, 0}});
  };
  return make_user_namespace(map(::getuid()), map(::getgid()));
}

}  // namespace agentuser::mount
