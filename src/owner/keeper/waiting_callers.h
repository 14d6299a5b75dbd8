// The daemon's connections on which a login, or the end of one, waits for the keeper to catch up.
#pragma once

#include <functional>
#include <vector>

#include "owner/keeper/history_thread.h"

namespace agentuser::owner::keeper {

class WaitingCallers {
 public:
  /// If there is a `history`, each reply waits for that too.
  WaitingCallers(Fd listener, std::optional<HistoryThread>& history)
      : listener_(std::move(listener)), history_(history) {}

  /// Readable when another has come.
  [[nodiscard]] int descriptor() const { return listener_.get(); }
  [[nodiscard]] bool empty() const { return callers_.empty(); }
  /// Whether the latest to come says that the agent is idle.
  [[nodiscard]] bool last_says_idle() const {
    return !callers_.empty() && callers_.back().says_idle;
  }
  /// The keeper is about to catch up for those that have come so far. Returns whether one of them
  /// says that the agent is idle, or nothing if there are none.
  std::optional<bool> begin_round();
  /// Tells them that it has. `agents_files` is for those that say so.
  void end_round(const std::vector<std::string>& agents_files);
  /// During a walk: sends away those of a kind that should not wait for it, and reassures the rest.
  void keep_waiting(bool logins, bool idlers, std::string_view reassurance);

 private:
  struct Caller {
    Fd socket;
    bool says_idle = false;
    bool in_round = false;
  };

  void accept_new();
  void answer(Caller& caller, std::string_view reply, Fd attached = {});

  Fd listener_;
  std::optional<HistoryThread>& history_;
  std::vector<Caller> callers_;
  std::chrono::steady_clock::time_point last_reassured_;
};

}  // namespace agentuser::owner::keeper
