// Creating, changing and destroying agents. Each records its intent first, and every step can be
// repeated, so `recover` brings an agent that a crash interrupted to one end or the other.
#pragma once

#include "root/agents/proposal.h"
#include "root/agents/sandboxes.h"

namespace agentuser::root::agents {

inline void ignore_progress(const Progress& /*progress*/) {}

struct Creation {
  AgentName name;
  Identity owner;
  std::string project;
  SettingsChange change;
  bool dry_run = false;
  /// With a lease, `name` is only where the search for a free one starts.
  std::optional<Lease> lease;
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
  ChangeResult modify(const AgentPtr& agent, const SettingsChange& change, bool dry_run,
                      const ProgressSink& progress);
  FileFacts destroy(const AgentPtr& agent, const ProgressSink& progress);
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
  uid_t choose_uid(const Proposal& proposal) const;
  FileFacts change_grant(Agent& agent, const Record& before, const ProgressSink& progress);
  FileFacts finish_change(Agent& agent, const ProgressSink& progress);

  AgentStore& store_;
  Sandboxes& sandboxes_;
  std::function<void(const AgentName&)> on_change_;
};

}  // namespace agentuser::root::agents
