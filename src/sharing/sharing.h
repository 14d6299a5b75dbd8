// Sharing an owner's trees with an agent, as the daemon sees it. The functions block, never fork
// the caller and may run in several threads for different agents: agentuser-keeper does the work.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/agent_name.h"
#include "base/credentials.h"
#include "base/job.h"
#include "base/json.h"
#include "sandbox/cover.h"
#include "settings/settings.h"
#include "units/properties.h"

namespace agentuser {

enum class TreeRole {
  kProject,
  kWritable,
  /// The git directory of a project that is a linked worktree or a submodule.
  kGitCommon,
};

struct SharedTree {
  /// Absolute, with no symlink in it.
  std::string path;
  TreeRole role = TreeRole::kProject;
  /// What finds the directory again after a move. The handle is empty if the filesystem has none.
  std::uint64_t inode = 0;
  std::string handle;

  bool operator==(const SharedTree&) const = default;
};

void to_json(Json& json, const SharedTree& tree);
void from_json(const Json& json, SharedTree& tree);

struct OtherTree {
  SharedTree tree;
  std::string agent;
  uid_t owner = 0;
};

struct TreeRequest {
  AgentName name;
  Identity owner;
  /// Absolute, as typed. Not used when there are `recorded` trees.
  std::string project;
  Settings settings;
  /// From the owner's ceiling, with the policy file that set the first.
  std::optional<std::vector<std::string>> project_roots;
  std::string project_roots_file;
  std::vector<std::string> expose_roots;
  bool has_own_uid_range = false;
  /// The trees of every other agent.
  std::vector<OtherTree> others;
  /// The agent's present trees, for `modify`.
  std::vector<SharedTree> recorded;
};

struct TreeChoice {
  /// The project is first.
  std::vector<SharedTree> trees;
  /// With symlinks resolved.
  std::vector<std::string> expose;
};

/// Throws if a path may not be shared. Changes nothing.
TreeChoice choose_trees(const TreeRequest& request);

struct Share {
  AgentName name;
  Identity owner;
  Identity agent;
  /// Root's alone. It is made if its parent exists.
  std::string state_directory;
  std::vector<SharedTree> trees;
  Settings settings;
};

/// Every text is safe to print.
struct SharingReport {
  /// Sentences.
  std::vector<std::string> warnings;
  /// Sentences about new files that would run on the owner's side.
  std::vector<std::string> flagged;
  /// Absolute paths.
  std::vector<std::string> hidden;
  std::vector<std::string> read_only;
};

/// Takes a pattern that is a full path in one of the trees, as a shell makes of "~/project/file",
/// from that tree's top.
std::vector<std::string> patterns_in(const std::vector<SharedTree>& trees,
                                     std::vector<std::string> patterns);

/// Records the covers and, in `acl`, adds the agent's entries. Can be repeated after a kill.
SharingReport grant(const Share& share, const ProgressSink& progress);
/// Gives the agent's files to the owner, then repairs access. The agent is frozen or stopped.
SharingReport sync(const Share& share, const ProgressSink& progress);
/// Gives the agent's files to the owner and takes its entries away. The agent is stopped. Can be
/// repeated, and finishes when a tree was moved or deleted or the owner is gone.
SharingReport revoke(const Share& share, const ProgressSink& progress);

/// Throws, saying what became of it, unless each tree is still the directory that was shared.
void check_trees_in_place(const Share& share);

/// These two read what the last walk left. Covers come in the order in which to apply them.
std::vector<Cover> recorded_covers(const Share& share);
SharingReport read_report(const Share& share);

/// Writes the keeper's request in `runtime_directory` and returns its unit. Admit no login until
/// the unit has started, which takes no walk. The keeper ends by itself when `sandbox_init` does.
UnitProperties prepare_keeper(const Share& share, const std::string& runtime_directory,
                              pid_t sandbox_init);

}  // namespace agentuser
