// Groups the agent's changes into steps, and drops the oldest steps when the store needs room.
// Every function here needs the store's lock and a transaction.
#pragma once

#include "lib/base/clock.h"
#include "owner/history/store.h"

namespace agentuser::owner::history {

/// One line of at most 200 bytes.
std::string label_from(std::string_view text);

class StepLog {
 public:
  /// Past this, the agent's changes go on in one step until it has been idle.
  static constexpr unsigned kMostStepsInTurn = 1000;
  static constexpr std::chrono::seconds kQuietTime{30};

  explicit StepLog(Store& store);

  /// Since when, in nanoseconds, no process of the agent's has run. Zero if one may be running.
  [[nodiscard]] std::int64_t quiet_since() const { return quiet_since_; }
  /// When the agent last began to run, in nanoseconds.
  [[nodiscard]] std::int64_t turn_began() const { return turn_began_; }
  [[nodiscard]] Time last_change() const { return last_change_; }

  /// From now until end_turn() the agent may run, and none of its steps is dropped.
  void begin_turn();
  void end_turn();
  void begin_login();
  /// The changes until the next prompt make one step, however long they take. In a full store the
  /// agent can end no step, since each takes room.
  void begin_prompt(std::string_view prompt, bool has_room);
  /// Returns the step's number, or 0 if it had no changes.
  std::int64_t end_step();

  void add(Change change, bool has_room);
  /// Puts stored contents in the place of a version that could not be stored at first.
  void complete(const std::string& path, const Version& version);

  /// Whether a step has taken a covered directory of the owner's from this path.
  bool has_removed_directory(const std::string& path);

  /// Returns false if no step may go.
  bool drop_oldest_step();
  /// Drops the undos whose steps have all gone.
  void drop_old_undos();

 private:
  [[nodiscard]] bool agent_may_end_step(bool has_room) const {
    return has_room && steps_in_turn_ < kMostStepsInTurn;
  }
  void drop_step(std::int64_t step);

  Store& store_;
  Database& database_;
  std::int64_t quiet_since_;
  std::int64_t turn_began_;
  std::int64_t open_step_ = 0;
  unsigned steps_in_turn_ = 0;
  std::optional<std::string> prompt_;
  Time last_change_;
  bool has_dropped_ = false;
};

}  // namespace agentuser::owner::history
