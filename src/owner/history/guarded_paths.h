// What the keeper's guard has made of the paths from which something would run for the owner. The
// store keeps it, so that an undo can decide by it while no keeper runs.
#pragma once

#include "owner/history/store.h"

namespace agentuser::owner::history {

/// The guard's findings at one moment.
struct GuardsFindings {
  std::set<std::string> hidden;
  /// The agent cannot change these by itself, so what they hold is the owner's.
  std::set<std::string> covered;
  /// Other paths that would run something, such as a setting that the agent wrote.
  std::set<std::string> watched;

  bool operator==(const GuardsFindings&) const = default;
};

class GuardedPaths {
 public:
  explicit GuardedPaths(Store& store);

  /// With `is_first`, what was covered earlier is forgotten, since an agent may have run unseen.
  void add(const GuardsFindings& findings, bool is_first);

  /// Whether the guard accepts `version` as the owner's. That no event says otherwise is not
  /// enough, because the history does not see all that agents do.
  [[nodiscard]] bool vouch_for(const std::string& path, const Version& version) const;
  /// Every path that has been covered or watched.
  [[nodiscard]] const std::set<std::string>& all() const { return all_; }

 private:
  Store& store_;
  std::set<std::string> covered_;
  std::set<std::string> all_;
};

}  // namespace agentuser::owner::history
