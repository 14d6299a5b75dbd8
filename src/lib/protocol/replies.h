// The results of the daemon's D-Bus methods. The members' names are public JSON keys, which
// org.agentuser.Manager1(5) describes.
#pragma once

#include "lib/base/fields.h"
#include "lib/protocol/codec.h"

namespace agentuser::inline protocol {

/// Null for what the kernel does not count.
struct Usage {
  Nullable<std::uint64_t> memory_bytes;
  double cpu_seconds = 0;
  Nullable<std::uint64_t> tasks;
  /// Only `list --all` adds this.
  std::optional<std::uint64_t> disk_bytes;

  AGENTUSER_FIELDS(memory_bytes, cpu_seconds, tasks, disk_bytes)
};

/// List returns an array of these.
struct AgentRow {
  std::string name;
  std::string user;
  uid_t uid = 0;
  std::string owner;
  std::string project;
  /// "stopped", "running" or "frozen".
  std::string state;
  Nullable<std::string> last_used;
  Nullable<std::string> expires_at;
  Usage usage;
  /// The agent that this one is a fork of, which may be gone.
  std::optional<std::string> fork_of;

  AGENTUSER_FIELDS(name, user, uid, owner, project, state, last_used, expires_at, usage, fork_of)
};

struct LoginProcess {
  pid_t pid = 0;
  std::string command;

  AGENTUSER_FIELDS(pid, command)
};

struct Login {
  std::string scope;
  std::string service;
  std::string since;
  /// False after the logout, while processes are left.
  bool active = false;
  std::vector<LoginProcess> processes;

  AGENTUSER_FIELDS(scope, service, since, active, processes)
};

struct PlannedMount {
  std::string kind;
  std::string target;
  std::string source;

  AGENTUSER_FIELDS(kind, target, source)
};

struct DryRunPlan {
  std::vector<PlannedMount> mounts;
  /// Each unit's properties.
  std::map<std::string, std::map<std::string, std::string>> units;

  AGENTUSER_FIELDS(mounts, units)
};

/// Destroy and Sync.
struct FilesReply {
  std::vector<std::string> warnings;
  std::vector<std::string> flagged;

  AGENTUSER_FIELDS(warnings, flagged)
};

/// Allow and Deny.
struct RuleReply {
  std::string rule;
  std::vector<std::string> warnings;

  AGENTUSER_FIELDS(rule, warnings)
};

/// SetSecret returns one, and ListSecrets an array.
struct SecretRow {
  std::string variable;
  /// "gateway" for a key that stays outside and goes only to `host`, and otherwise "environment".
  std::string kind;
  Nullable<std::string> host;
  /// For the kind "gateway": `host` with its scheme and any port, and the variable whose address
  /// leads there with the secret added.
  std::optional<std::string> origin;
  std::optional<std::string> url_variable;
  /// Present if it is for all of the owner's agents.
  std::optional<bool> all;
  /// Present if root stored it for the members of this group.
  std::optional<std::string> group;

  AGENTUSER_FIELDS(variable, kind, host, origin, url_variable, all, group)
};

/// In `ask` mode, the connections to one host and port that wait for the owner.
struct Question {
  std::uint64_t id = 0;
  std::string host;
  std::uint16_t port = 0;
  /// The `allow` rule that would admit them always.
  std::string rule;

  bool operator==(const Question&) const = default;
  AGENTUSER_FIELDS(id, host, port, rule)
};

/// What this kernel and systemd can enforce.
struct Enforceable {
  bool memory = false;
  bool cpu = false;
  bool tasks = false;
  bool ip_filter = false;
  bool disk = false;
  bool io = false;

  AGENTUSER_FIELDS(memory, cpu, tasks, ip_filter, disk, io)
};

struct Problem {
  std::string problem;
  std::string remedy;
  bool fixed = false;

  AGENTUSER_FIELDS(problem, remedy, fixed)
};

struct CheckReply {
  std::vector<Problem> problems;
  Enforceable enforceable;
  /// What is filling a filesystem, or has filled it.
  std::vector<Problem> low_space;

  AGENTUSER_FIELDS(problems, enforceable, low_space)
};

}  // namespace agentuser::inline protocol
