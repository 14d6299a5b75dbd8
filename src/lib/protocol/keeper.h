// What the daemon asks of agentuser-keeper, and what that passes on to agentuser-keeper-owner.
#pragma once

#include "lib/base/credentials.h"
#include "lib/base/files.h"
#include "lib/protocol/config_files.h"
#include "lib/protocol/modes.h"

namespace agentuser::inline protocol {

enum class TreeRole {
  kProject,
  kWritable,
  /// The git directory of a project that is a linked worktree or a submodule.
  kGitCommon,
};
NLOHMANN_JSON_SERIALIZE_ENUM(TreeRole, {{TreeRole::kProject, "project"},
                                        {TreeRole::kWritable, "writable"},
                                        {TreeRole::kGitCommon, "git"}})

struct SharedTree {
  /// Absolute, with no symlink in it.
  std::string path;
  TreeRole role = TreeRole::kProject;
  /// What finds the directory again after a move. The handle is empty if the filesystem has none.
  std::uint64_t inode = 0;
  std::string handle;
  /// Where its filesystem is mounted, which tells an unmounted tree from a deleted one.
  std::optional<std::string> mount_point;

  bool operator==(const SharedTree& other) const {
    return std::tie(path, role, inode, handle) ==
           std::tie(other.path, other.role, other.inode, other.handle);
  }
  AGENTUSER_FIELDS(path, role, inode, handle, mount_point)
};

/// A writable tree of another agent.
struct OtherTree {
  SharedTree tree;
  std::string agent;
  uid_t owner = 0;
  ShareMode mode = ShareMode::kAcl;

  AGENTUSER_FIELDS(tree, agent, owner, mode)
};

/// What the settings and the policy say about the paths to share.
struct TreeRules {
  ShareMode mode = ShareMode::kAcl;
  std::vector<std::string> writable;
  std::vector<std::string> expose;
  std::optional<std::vector<std::string>> project_roots;
  /// Where the policy sets `project_roots`, for a refusal.
  std::string project_roots_source;
  std::vector<std::string> expose_roots;
  bool has_own_uid_range = false;

  AGENTUSER_FIELDS(mode, writable, expose, project_roots, project_roots_source, expose_roots,
                   has_own_uid_range)
};

/// The request of the job "choose", which changes nothing.
struct TreeRequest {
  std::string name;
  Identity owner;
  /// Absolute, as typed. Empty to keep the `recorded` project and its git directory.
  std::string project;
  TreeRules rules;
  std::vector<OtherTree> others;
  /// The agent's present trees, for `modify`.
  std::vector<SharedTree> recorded;
  /// The uids of all agents.
  std::vector<uid_t> agents;

  AGENTUSER_FIELDS(name, owner, project, rules, others, recorded, agents)
};

struct TreeChoice {
  /// The project is first.
  std::vector<SharedTree> trees;
  /// With symlinks resolved.
  std::vector<std::string> expose;

  AGENTUSER_FIELDS(trees, expose)
};

struct KeeperConfig {
  std::string name;
  Identity owner;
  Identity agent;
  /// The uids of all agents.
  std::vector<uid_t> agents;
  /// Only root can enter it.
  std::string state_directory;
  std::vector<SharedTree> trees;
  ShareMode mode = ShareMode::kAcl;
  GitMode git = GitMode::kGuarded;
  /// The owner's patterns, which root does not interpret.
  std::vector<std::string> hide;
  std::vector<std::string> protect;
  /// `history.size` as the planner wrote it, which root does not interpret either.
  std::optional<std::string> history_size;

  /// Otherwise the trees are mounted id-mapped, and the agent's files are the owner's from the
  /// start.
  [[nodiscard]] bool uses_acls() const { return mode == ShareMode::kAcl; }
  /// In `review` the agent writes to an overlay, so the project itself changes only by the owner.
  [[nodiscard]] bool is_under_review(const std::string& path) const {
    return mode == ShareMode::kReview && is_within(path, trees.front().path);
  }
  [[nodiscard]] std::string ledger_path() const { return state_directory + "/ledger"; }
  /// Holds the agent's private copies of git's configuration and hooks, and of some settings.
  [[nodiscard]] std::string copies_path() const { return state_directory + "/copies"; }
  /// The files that were still the agent's when the last keeper ended.
  [[nodiscard]] std::string agents_files_path() const { return state_directory + "/agents-files"; }
  /// Exists from a keeper's start until it has judged the agent's last write.
  [[nodiscard]] std::string unsettled_path() const { return state_directory + "/unsettled"; }

  AGENTUSER_FIELDS(name, owner, agent, agents, state_directory, trees, mode, git, hide, protect,
                   history_size)
};

/// The file that a keeper's unit starts from. A keeper that restarts after an upgrade reads the one
/// that the earlier release wrote, so the keys cannot change.
struct KeeperUnitFile {
  KeeperConfig config;
  /// The sandbox's pid 1.
  pid_t init = 0;

  static constexpr std::string_view kFieldNames = "brief, init";
  auto fields() { return std::tie(config, init); }
  [[nodiscard]] auto fields() const { return std::tie(config, init); }
};

inline constexpr std::size_t kMaxKeeperStateBytes = 48U << 20U;
/// The state as the daemon's last job left it, and as a running keeper has it since. They are two
/// files because that keeper's rules may be older than the daemon's.
inline constexpr char kGrantedStateName[] = "granted.json";
inline constexpr char kKeptStateName[] = "kept.json";

/// The text of those files. It holds names that the agent chose, so root only passes it on.
struct StoredKeeperState {
  std::optional<Opaque> granted;
  std::optional<Opaque> kept;

  static StoredKeeperState read(const std::string& state_directory) {
    const auto text = [&](const char* name) -> std::optional<Opaque> {
      auto bytes = read_file_if_present(join_path(state_directory, name), kMaxKeeperStateBytes);
      return bytes ? std::optional(Opaque{std::move(*bytes)}) : std::nullopt;
    };
    return {text(kGrantedStateName), text(kKeptStateName)};
  }

  AGENTUSER_FIELDS(granted, kept)
};

/// The request of the jobs "check", "try-mapping", "scan", "grant", "record" and "hand-back".
struct TreeJob {
  KeeperConfig config;
  /// The agent is losing the trees: those that have moved are looked for, and its entries go.
  bool is_release = false;
  /// For "scan": fail if a file that should be covered cannot be.
  bool needs_every_cover = false;
  /// How many entries the scan met, for the progress of the jobs after it.
  std::uint64_t entries = 0;
  /// For "grant": these two are as the scan gave them. "record" takes the state from "grant".
  Opaque state;
  Opaque hidden;
  /// For "grant": the warnings of a hand-back since the scan.
  std::optional<Opaque> warnings;

  /// For "hand-back": the keeper's list of the agent's files, which spares a walk of the trees.
  std::optional<Opaque> paths;
  /// For "scan": what the keeper of the agent that is being forked knows of the same project.
  std::optional<StoredKeeperState> inherited;
  /// For "hand-back": the agent has no record any more, and a caller has named its uid.
  bool is_reclaim = false;
  bool is_roots_reclaim = false;

  AGENTUSER_FIELDS(config, is_release, needs_every_cover, entries, state, hidden, warnings, paths,
                   inherited, is_reclaim, is_roots_reclaim)
};

struct ScanResult {
  Opaque state;
  /// The paths that the agent gets no ACL entry for, which include secrets past the limit of
  /// covers.
  Opaque hidden;
  std::uint64_t entries = 0;
  bool met_unreadable_directory = false;

  AGENTUSER_FIELDS(state, hidden, entries, met_unreadable_directory)
};

struct HandBackResult {
  /// A list of WarningGroup.
  Opaque warnings;
  /// Why the trees may still hold the agent's uid.
  std::optional<std::string> unfinished;

  AGENTUSER_FIELDS(warnings, unfinished)
};

/// A tree that root has opened.
struct PassedTree {
  std::string path;
  TreeRole role = TreeRole::kProject;
  int fd = -1;

  AGENTUSER_FIELDS(path, role, fd)
};

/// What the owner's program is started with. A descriptor that its work does not need is -1.
struct KeeperStart {
  TreeJob job;
  std::vector<PassedTree> trees;
  StoredKeeperState stored;
  /// No change before this time, in nanoseconds since 1970, is an agent's that has yet to be
  /// judged.
  std::uint64_t quiet_until = 0;
  int ledger = -1;
  /// Sockets for the requests of keeper_messages.h.
  int acl_helper = -1;
  int root = -1;
  /// The group that the keeper adds marks to, and the socket on which its events come.
  int fanotify = -1;
  int event_reader = -1;
  /// Readable once the sandbox has ended.
  int init = -1;
  /// The listening sockets for the daemon's requests and for the agent's.
  int daemon = -1;
  int agent = -1;
  /// The directory of the agent's private copies.
  int copies = -1;
  ConfigFiles local_presets;

  AGENTUSER_FIELDS(job, trees, stored, quiet_until, ledger, acl_helper, root, fanotify,
                   event_reader, init, daemon, agent, copies, local_presets)
};

}  // namespace agentuser::inline protocol
