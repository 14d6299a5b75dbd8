// Decides when the ACLs of changed paths are repaired, in `acl`.
#pragma once

#include "owner/keeper/agents_files.h"
#include "owner/keeper/granter.h"

namespace agentuser::owner::keeper {

using KeeperClock = std::chrono::steady_clock;
/// Maps each path that must be looked at again to whether what is below it must be too.
using Backlog = std::map<std::string, bool>;
inline constexpr std::size_t kLargestBacklog = 20'000;

/// Calls `look` for each path, except those that lie below a path that is looked at recursively.
void for_each_outermost(const Backlog& backlog,
                        const std::function<void(const std::string&, bool)>& look);

class AccessRepair {
 public:
  /// Access is repaired between one and two of these delays after a change. By then most temporary
  /// files have gone, and programs have finished with chmod, which an immediate repair could undo.
  static constexpr std::chrono::milliseconds kDelay{150};

  AccessRepair(const KeeperStart& start, scan::TreeScanner& scanner);

  /// These take paths that the scanner has judged.
  void queue(const Backlog& changed);
  void queue_all() { repair_all_ = true; }
  /// While a hand-back waits, the agent's files are only listed, since that shares them too. Any
  /// that it has not taken are queued again at the next login.
  void expect_hand_back(bool is_expected) { expects_hand_back_ = is_expected; }
  void queue_skipped();
  /// Repairs what is due, or with `at_once` all that is queued. False if it met hard links that
  /// only a walk of the whole trees can judge.
  bool run(bool at_once, tree::ProgressCounter& counter);
  [[nodiscard]] std::optional<KeeperClock::time_point> next_run() const;
  [[nodiscard]] bool has_whole_walk_queued() const { return repair_all_; }
  [[nodiscard]] std::vector<std::string> agents_files() { return agents_files_.list(scanner_); }

 private:
  scan::TreeScanner& scanner_;
  tree::LedgerWriter ledger_;
  AgentsFiles agents_files_;
  Granter granter_;
  /// Each round repairs `next_` and then moves `later_` into it, so that every path waits for at
  /// least one whole delay.
  Backlog later_;
  Backlog next_;
  bool repair_all_ = false;
  bool expects_hand_back_ = false;
  bool has_skipped_ = false;
  KeeperClock::time_point due_;
};

}  // namespace agentuser::owner::keeper
