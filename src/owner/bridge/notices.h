// Tells the owner, on their desktop, what waits for them or has gone wrong. A button does what the
// command of that name would, through the daemon and with the owner's own rights.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "owner/bridge/caller.h"

namespace agentuser::owner::bridge {

/// Any number of threads may use it. Each kind of notice has at most one notification at a time.
class Notices {
 public:
  /// Watches the gateway's questions, as `watch` does, until there have been none for a while.
  /// Replies once the gateway can tell that somebody watches.
  void answer_questions(const Caller& gateway, const BridgeConfig& config);
  /// Unless one of these two `may_wait`, its notification has no button.
  void show_flagged(const BridgeConfig& config, bool may_wait);
  void show_limit(const BridgeConfig& config, const std::string& limit, bool may_wait);

 private:
  std::mutex questions_;
  std::mutex flagged_;
  std::mutex limits_;
  std::atomic<bool> has_new_flags_ = false;
  /// These belong to whoever holds the mutex of their kind.
  std::set<std::string> shown_flags_;
  std::chrono::steady_clock::time_point next_limit_notice_;
  std::chrono::steady_clock::time_point next_brief_notice_;
};

}  // namespace agentuser::owner::bridge
