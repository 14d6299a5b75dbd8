// Records the project's history beside the guard. It has a thread of its own, so that a large copy
// or a stalled home directory never delays the guard. The guard's thread calls every public
// function here.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "lib/protocol/keeper_state.h"
#include "owner/history/keeper_link.h"
#include "owner/history/recorder.h"
#include "owner/keeper/watcher.h"

namespace agentuser::owner::keeper {

/// Somebody who waits until every change so far has been recorded.
struct Errand {
  enum class Kind { kRecord, kEndStep, kSettle, kBeginUndo, kLogin, kIdle, kPrompt };

  Kind kind = Kind::kRecord;
  std::string prompt;
  /// The history's thread calls these two.
  std::function<void()> reassure = [] {};
  std::function<void(const history::RecordingReply&)> reply;
};

class HistoryThread {
 public:
  /// What the thread can be waiting for from the guard.
  enum class Want { kNothing, kEvents, kRound };

  /// `surroundings` has the functions that watch a directory and ask for access.
  HistoryThread(const KeeperConfig& config, const tree::Trees& trees, const KeeperState& state,
                history::Surroundings surroundings);

  void notice(const TreeEvent& event);
  void notice_lost_events();
  /// The keeper is about to change `path` for the agent, or because of it. The kernel will report
  /// that as the owner's doing.
  void claim(const std::string& path, bool with_contents) { claims_[path] |= with_contents; }
  [[nodiscard]] bool has_claims() const { return !claims_.empty(); }
  /// Call it once every event so far has been noticed.
  void drop_claims() { claims_.clear(); }
  void follow_covers(const KeeperState& state);
  void submit(Errand errand);
  /// Whether an `undo` may be the one that writes in the owner's name.
  [[nodiscard]] bool is_undoing() const { return is_undoing_; }

  /// Readable when the thread has a new want or new gaps.
  [[nodiscard]] int descriptor() const { return to_guard_.get(); }
  Want want();
  void grant();
  /// Empty until the thread has had its first look.
  std::optional<HistoryGaps> gaps();

  /// Every event has been noticed. The thread records them, and ends.
  void begin_to_finish();
  void await_end();

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  void wait();
  void accept_commands();
  void work();
  void open_recorder();
  std::int64_t carry_out(const Errand& errand);
  void await_guard(Want want);
  void reassure();
  history::Actors later_actors(const std::string& path);
  void publish();
  [[nodiscard]] Clock::time_point due() const;

  const KeeperConfig& config_;
  const tree::Trees& trees_;
  const std::string directory_;
  const Fd to_guard_;
  const Fd to_history_;

  // Only the guard's thread uses this.
  std::map<std::string, bool> claims_;

  std::atomic<bool> is_undoing_ = false;

  // Both use these, under the mutex.
  std::mutex mutex_;
  std::condition_variable granted_;
  history::Touches touches_;
  std::size_t touches_bytes_ = 0;
  std::optional<Clock::time_point> owner_acted_;
  std::optional<Clock::time_point> agent_acted_;
  std::deque<Errand> errands_;
  history::GuardsFindings covers_;
  bool has_new_covers_ = true;
  Want want_ = Want::kNothing;
  std::optional<HistoryGaps> gaps_;
  bool is_finishing_ = false;

  // Only the history's thread uses these.
  history::Surroundings surroundings_;
  std::optional<history::Recorder> recorder_;
  std::optional<std::string> stopped_;
  bool has_failed_;
  Fd keeper_lock_;
  Fd commands_;
  std::deque<Errand> current_;
  Clock::time_point last_reassured_;
  Clock::time_point last_end_;
  Clock::duration last_cost_{};

  std::thread thread_;
};

}  // namespace agentuser::owner::keeper
