// What agents have used, by day, owner and name. It outlives them. Not for several threads.
#pragma once

#include <mutex>
#include <set>

#include "lib/protocol/codec.h"

namespace agentuser::root::agents {

struct Counts {
  std::uint64_t cpu_microseconds = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::uint64_t input_tokens = 0;
  std::uint64_t output_tokens = 0;

  Counts& operator+=(const Counts& more);
  /// Each count is the larger of the two, less the other's.
  [[nodiscard]] Counts beyond(const Counts& other) const;
  [[nodiscard]] std::uint64_t tokens() const { return input_tokens + output_tokens; }

  AGENTUSER_FIELDS(cpu_microseconds, bytes_sent, bytes_received, input_tokens, output_tokens)
};

using CountsByName = std::map<std::string, Counts>;

class UsageLog {
 public:
  static constexpr std::chrono::days kKept{400};
  /// Past this many names in one day, an owner's further agents are counted together.
  static constexpr std::size_t kMostNames = 256;

  /// It has one file for each day.
  explicit UsageLog(std::string directory);

  /// `totals` are those of the sandbox `run` since it started. Only what is new in them counts.
  void note(const std::string& run, const std::string& owner, const std::string& name,
            const Counts& totals, Time now);
  /// The totals that were last noted.
  [[nodiscard]] Counts noted(const std::string& run) const;
  /// For a sandbox whose totals start again from zero, or will never be noted again.
  void forget(const std::string& run);

  void rename(const std::string& owner, const std::string& new_owner);

  /// By owner, from the day that holds `time` on. With `owner`, only theirs.
  [[nodiscard]] std::map<std::string, CountsByName> since(
      Time time, const std::optional<std::string>& owner) const;

  /// Whether more than a trickle of CPU time would be lost with the workstation's power.
  [[nodiscard]] bool needs_saving() const { return needs_saving_; }
  /// False even for the little CPU time that is not yet worth a save by itself.
  [[nodiscard]] bool is_saved() const { return !needs_saving_ && unsaved_.empty(); }
  /// `held` is the caller's lock, which it lets go of while the disk works.
  void save(Time now, std::unique_lock<std::mutex>* held = nullptr);

 private:
  struct Day {
    int format = 1;
    std::map<std::string, CountsByName> owners;
    /// These are stored with the counts, so that a crash neither loses any nor repeats them.
    std::map<std::string, Counts> noted;

    AGENTUSER_FIELDS(format, owners, noted)
  };

  [[nodiscard]] Day read_day(const std::string& date) const;
  /// Reads it only once.
  Day& recent_day(const std::string& date) const;

  std::string directory_;
  std::set<std::string> dates_;
  mutable std::map<std::string, Day> recent_;
  std::map<std::string, Counts> noted_;
  std::set<std::string> unsaved_;
  std::uint64_t unsaved_microseconds_ = 0;
  bool needs_saving_ = false;
};

}  // namespace agentuser::root::agents
