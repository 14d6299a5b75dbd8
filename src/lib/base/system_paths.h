// The one table of the places that belong to the system, and what each means for a sandbox.
#pragma once

#include <vector>

#include "lib/base/agent_name.h"

namespace agentuser::inline base {

enum SystemRole : unsigned {
  /// Every sandbox has the workstation's tree here, read-only.
  kMountedInside = 1U << 0U,
  /// A sandbox has something of its own in this tree.
  kPrivateInside = 1U << 1U,
  /// sshd, su and cron go on working as root inside a sandbox, and look in this tree. Nothing of an
  /// owner's may be placed in it or above it.
  kReadByRoot = 1U << 2U,
  /// Nothing of an owner's may take the place of this directory, though it may lie below it.
  kKeptInPlace = 1U << 3U,
  /// Nothing in this tree can be shared with an agent.
  kNeverShared = 1U << 4U,
  /// The directory itself cannot be shared, though a project may lie in it.
  kNotSharedWhole = 1U << 5U,
  /// A look below it makes the workstation contact whichever host the next name spells.
  kAutomounted = 1U << 6U,
};

/// The directories that have this role.
std::vector<std::string> system_paths(SystemRole role);
/// Whether `path` is one of those directories.
bool is_system_directory(std::string_view path, SystemRole role);
/// Whether `path` is one of those directories, or lies under one.
bool is_in_system_tree(std::string_view path, SystemRole role);

/// Whether an owner may have something mounted or linked at this path in the agent's sandbox.
bool is_placeable(std::string_view path, const AgentName& name);

/// Whether a sandbox may be shown what the workstation has at this path, by the planner's survey or
/// by the policy.
bool may_show_from_system(std::string_view path);
/// Whether every sandbox has this entry of /etc whole, whatever it holds.
bool is_basic_etc_entry(const std::string& name);

}  // namespace agentuser::inline base
