// Everything that a sandbox is made of, as a value. Making it touches nothing.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/agent_name.h"
#include "base/credentials.h"
#include "base/json.h"
#include "discovery/survey.h"
#include "sandbox/cover.h"
#include "sandbox/kernel_mounts.h"

namespace agentuser {

enum class MountKind {
  kDirectory,
  /// `source` is the contents.
  kFile,
  /// `source` is the link's target.
  kSymlink,
  /// A node with the numbers of the host's `source`.
  kDevice,
  /// A new filesystem of type `source`.
  kFilesystem,
  /// A path that only root controls. If it is a symlink into /usr, so is the copy.
  kSystem,
  /// The owner's path, opened with the owner's rights and through no symlink.
  kOwner,
  /// A copy-on-write layer over what is at `target`, kept in the directory `source`.
  kOverlay,
};

enum class Mapping {
  kNever,
  /// If it is the owner's and closed to others, since the agent could not enter it otherwise.
  kIfPrivate,
  kAlways,
};

struct Mount {
  MountKind kind = MountKind::kDirectory;
  std::string target;
  std::string source;
  bool writable = false;
  /// Left out if its source is missing.
  bool optional = false;
  /// With the mounts below it.
  bool recursive = false;
  /// Refused unless the owner owns it.
  bool must_own = false;
  Mapping mapping = Mapping::kNever;
  mode_t mode = 0755;
  MountOptions options;

  bool operator==(const Mount&) const = default;
};

struct SandboxPlan {
  Identity owner;
  Identity agent;
  /// The agent's home, as seen inside.
  std::string home;
  bool private_network = true;
  /// Parents come before what is in them, and the owner's symlinks last.
  std::vector<Mount> mounts;
  std::vector<Cover> covers;
  std::vector<HomeFile> home_files;
};

/// What the plan needs to know about this machine.
struct HostFacts {
  /// The names in /etc.
  std::vector<std::string> etc;
  /// /etc/hosts.
  std::string hosts;
  gid_t tty_group = 5;
  std::string owner_group;
  /// The GPU nodes that the owner may open.
  std::vector<std::string> gpu_devices;
  /// The agent's slice, under /sys/fs/cgroup.
  std::string cgroup;
};

struct PlanInput {
  AgentName name;
  Identity owner;
  Identity agent;
  Settings settings;
  /// Writable, the project first.
  std::vector<std::string> trees;
  /// In `review`, where the agent's changes to the project are kept.
  std::string changes;
  /// The owner's `expose`, resolved, and where the policy lets them expose others' files.
  std::vector<std::string> expose;
  std::vector<std::string> expose_roots;
  Survey survey;
  std::vector<Cover> covers;
  HostFacts host;
};

/// Throws if a path of the owner's would land where root's processes look.
SandboxPlan plan_sandbox(const PlanInput& input);
/// Whether an owner may have something mounted or linked at this path.
bool is_placeable(std::string_view path, const AgentName& name);

std::string_view name_of(MountKind kind);
Json plan_to_json(const SandboxPlan& plan);
SandboxPlan plan_from_json(const Json& json);

}  // namespace agentuser
