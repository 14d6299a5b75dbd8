// Creating, changing and destroying agents. Each records its intent first, and every step can be
// repeated, so `recover` brings an agent that a crash interrupted to one end or the other.
#pragma once

#include <optional>
#include <string>

#include "agents/proposal.h"
#include "agents/registry.h"
#include "agents/sandboxes.h"

namespace agentuser {

inline void ignore_progress(const Progress& /*progress*/) {}

struct Creation {
  AgentName name;
  Identity owner;
  std::string project;
  Wish wish;
  bool dry_run = false;
  /// With a lease, `name` is only where the search for a free one starts.
  std::optional<Lease> lease;
};

struct Outcome {
  Proposal proposal;
  SharingReport report;
  bool created = false;
  /// For `modify`: the sandbox was stopped, or it runs on with its old view.
  bool stopped = false;
  bool restart_needed = false;
};

class Lifecycle {
 public:
  Lifecycle(Registry& registry, Sandboxes& sandboxes,
            std::function<void(const AgentName&)> on_change);

  Outcome create(const Creation& creation, const ProgressSink& progress);

  // The caller of these holds the agent's lock.
  Outcome modify(const AgentPtr& agent, const Wish& wish, bool dry_run,
                 const ProgressSink& progress);
  SharingReport destroy(const AgentPtr& agent, const ProgressSink& progress);
  /// In `review`, stops the sandbox and drops its copy, or throws (kExists) if that would lose
  /// work.
  void drop_reviewed_changes(const Record& record);
  SharingReport hand_back(const Record& record, const ProgressSink& progress);
  void recover(const AgentPtr& agent);

 private:
  [[nodiscard]] bool is_taken(const AgentName& name) const;
  [[nodiscard]] AgentName free_name_like(const AgentName& name) const;
  [[nodiscard]] Error name_taken(const AgentName& name, const std::string& by) const;
  std::optional<Outcome> repeat_creation(const AgentPtr& agent, const Creation& creation);
  std::optional<Outcome> try_creation(const Creation& creation, const ProgressSink& progress);
  uid_t choose_uid(const Proposal& proposal) const;
  SharingReport change_grant(Agent& agent, const Record& before, const ProgressSink& progress);
  SharingReport finish_change(Agent& agent, const ProgressSink& progress);

  Registry& registry_;
  Sandboxes& sandboxes_;
  std::function<void(const AgentName&)> on_change_;
};

}  // namespace agentuser
