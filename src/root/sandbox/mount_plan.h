// Decides everything that a sandbox is made of. Making the plan touches nothing.
#pragma once

#include "lib/base/agent_name.h"
#include "lib/protocol/planner.h"
#include "lib/protocol/sandbox_plan.h"

namespace agentuser::root::sandbox {

/// A path of the planner's SystemView, as it is on the workstation.
struct SystemEntry {
  std::string path;
  mode_t mode = 0;
  /// A symlink's target.
  std::string target;
};

/// What the plan needs to know about this machine.
struct HostFacts {
  /// The names in /etc.
  std::vector<std::string> etc;
  std::vector<SystemEntry> system;
  /// The contents of /etc/hosts.
  std::string hosts;
  /// The contents of /etc/ld.so.preload.
  std::string preloaded;
  gid_t tty_group = 5;
  std::string owner_group;
  /// The nodes that the agent gets besides the usual ones.
  std::vector<std::string> devices;
  /// The agent's slice, under /sys/fs/cgroup.
  std::string cgroup;
  /// The owner's shared sign-ins, if the agent may have any, as names in that directory.
  std::string sign_ins_directory;
  std::vector<std::string> sign_ins;
};

struct PlanInput {
  AgentName name;
  Identity owner;
  Identity agent;
  bool host_network = false;
  std::optional<std::uint64_t> memory_limit;
  /// The workspace's mounts.
  std::vector<Mount> trees;
  std::string private_copies;
  std::string home_files;
  /// The owner's `expose`, resolved, and where the policy lets them expose others' files.
  std::vector<std::string> expose;
  std::vector<std::string> expose_roots;
  /// From the planner. A path in it that an owner may not have is left out.
  OwnerView view;
  HostFacts host;
  std::optional<LayerPlan> layer;
};

/// Throws if a path of the owner's would land where root's processes look.
SandboxPlan plan_sandbox(const PlanInput& input);

}  // namespace agentuser::root::sandbox
