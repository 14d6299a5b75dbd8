// Creating, changing and destroying agents. Each records its intent first, and every step can be
// repeated, so `recover` brings an agent that a crash interrupted to one end or the other.
#pragma once

#include "root/agents/proposal.h"
#include "root/agents/sandboxes.h"
#include "root/agents/secrets.h"

namespace agentuser::root::agents {

inline void ignore_progress(const Progress& /*progress*/) {}

/// What a fork takes from another agent of the same owner's.
struct ForkSource {
  Record record;
  Secrets secrets;
  StoredKeeperState stored;
  /// The list of what it has installed as root.
  Opaque packages;
};

struct Creation {
  AgentName name;
  Identity owner;
  std::string project;
  SettingsChange change;
  bool dry_run = false;
  /// With a lease, `name` is only where the search for a free one starts.
  std::optional<Lease> lease;
  std::optional<ForkSource> source;
};

struct Modification {
  SettingsChange change;
  bool dry_run = false;
  /// Cleared for a change that the owner did not ask for, which must not share any further path.
  bool may_add_paths = true;
  /// Stops the agent, and empties its layer over the system.
  bool resets_root = false;
};

struct ChangeResult {
  Proposal proposal;
  FileFacts files;
  bool created = false;
  /// For `modify`: the sandbox was stopped, or it runs on with its old view.
  bool stopped = false;
  bool restart_needed = false;
};

class Lifecycle {
 public:
  Lifecycle(AgentStore& store, Sandboxes& sandboxes,
            std::function<void(const AgentName&)> on_change);

  ChangeResult create(const Creation& creation, const ProgressSink& progress);

  // The caller of these holds the agent's lock.
  ChangeResult modify(const AgentPtr& agent, const Modification& modification,
                      const ProgressSink& progress);
  /// Stops the agent, and gives it to `owner`, whose directory the project has to be. A new name
  /// for the same uid keeps everything; another person gets none of the earlier owner's secrets.
  ChangeResult change_owner(const AgentPtr& agent, const Identity& owner,
                            const std::optional<std::string>& project,
                            const ProgressSink& progress);
  /// Shares the directories that have taken the place of the agent's trees, and releases the old
  /// ones. Returns the path of one, or nothing if all are in place. Throws if a tree is missing, or
  /// if the agent still has processes in the old directories.
  std::optional<std::string> follow_replaced_trees(const AgentPtr& agent);
  /// If the trees cannot be made clean, it removes the account, keeps the record and throws, unless
  /// it `may_give_up`.
  FileFacts destroy(const AgentPtr& agent, const ProgressSink& progress, bool may_give_up = false);
  /// In `review`, stops the sandbox and drops its copy, or throws (kExists) if that would lose
  /// work.
  void drop_reviewed_changes(const Record& record);
  FileFacts hand_back(const Record& record, const ProgressSink& progress);
  void recover(const AgentPtr& agent);

 private:
  [[nodiscard]] bool is_taken(const AgentName& name) const;
  [[nodiscard]] AgentName free_name_like(const AgentName& name) const;
  [[nodiscard]] Error name_taken(const AgentName& name, const std::string& by) const;
  std::optional<ChangeResult> repeat_creation(const AgentPtr& agent, const Creation& creation);
  std::optional<ChangeResult> try_creation(const Creation& creation, const ProgressSink& progress);
  /// Throws (kDenied) if the owner's ceiling leaves none for a further one.
  void require_room_for_agent(const Proposal& proposal) const;
  void settle_review(const Record& before, const Record& after);
  void change_disk(const Record& record, const Permit& permit, bool has_processes);
  FileFacts change_grant(Agent& agent, const Record& before, const ProgressSink& progress);
  FileFacts finish_change(Agent& agent, const ProgressSink& progress);

  AgentStore& store_;
  Sandboxes& sandboxes_;
  std::function<void(const AgentName&)> on_change_;
};

}  // namespace agentuser::root::agents
