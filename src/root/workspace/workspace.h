// How an owner's trees are shared with an agent. Each sharing mode is one kind of Workspace.
//
// The functions block, and may run in several threads for different agents. agentuser-keeper does
// the work in the trees.
#pragma once

#include <memory>

#include "lib/protocol/job.h"
#include "lib/protocol/planner.h"
#include "lib/protocol/sandbox_plan.h"

namespace agentuser::root::workspace {

class Workspace {
 public:
  explicit Workspace(KeeperConfig config) : config_(std::move(config)) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  virtual ~Workspace() = default;

  /// The kind that `config.mode` names.
  static std::unique_ptr<Workspace> of(KeeperConfig config);
  [[nodiscard]] const KeeperConfig& config() const { return config_; }

  /// Throws, saying what became of it, unless each tree is still the directory that was shared.
  void check_in_place() const;
  /// Throws unless the trees' filesystems can do what this mode needs of root. Changes nothing.
  virtual void check_filesystems() const {}

  /// Records the covers and lets the agent in. Can be repeated after a kill. A fork starts from the
  /// `inherited` state, which spares a walk of the project.
  [[nodiscard]] FileFacts prepare(const ProgressSink& progress,
                                  std::optional<StoredKeeperState> inherited = {}) const;
  /// Gives the agent's files to the owner, then repairs access. The agent is frozen or stopped.
  [[nodiscard]] FileFacts sync(const ProgressSink& progress) const;
  /// Gives the agent's files to the owner and takes its access away. The agent is stopped. Can be
  /// repeated, and finishes when a tree was moved or deleted or the owner is gone.
  [[nodiscard]] FileFacts release(const ProgressSink& progress) const;

  /// Gives the owner the files on the keeper's list. None of the agent's processes exists.
  void hand_back_listed(Opaque paths) const;

  virtual void before_start() const;
  [[nodiscard]] virtual std::vector<Mount> mounts() const = 0;

  /// The tree in which the agent works on a copy, if there is one.
  [[nodiscard]] virtual std::optional<std::string> copied_tree() const { return std::nullopt; }
  /// Throws (kExists) if dropping that copy would lose work, or if that cannot be told.
  virtual void require_nothing_to_review() const {}
  virtual void drop_copy() const {}
  /// Keeps the owner from applying or discarding changes meanwhile, or throws if they are.
  [[nodiscard]] virtual Fd lock_changes() const { return {}; }

 protected:
  /// Changes the trees so that the agent can use them, and returns the keeper's state afterwards.
  /// `job` holds the state before.
  [[nodiscard]] virtual Opaque admit_agent(const TreeJob& job,
                                           const ProgressSink& /*progress*/) const {
    return job.state;
  }
  /// Empty if the agent's files are the owner's already.
  [[nodiscard]] virtual std::optional<HandBackResult> hand_back(
      const TreeJob& /*job*/, const ProgressSink& /*progress*/) const {
    return std::nullopt;
  }

 private:
  [[nodiscard]] ScanResult scan(const TreeJob& job, const ProgressSink& progress) const;
  [[nodiscard]] FileFacts admit_and_store(ScanResult scanned, std::optional<Opaque> warnings,
                                          const ProgressSink& progress) const;
  void store(const Opaque& state) const;

  KeeperConfig config_;
};

/// Runs one job of agentuser-keeper.
Opaque ask_keeper(const char* job, const Opaque& request, const ProgressSink& progress = {});

}  // namespace agentuser::root::workspace
