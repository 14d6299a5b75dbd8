// Compares the trees with what the store last saw of them, copies what has changed, and logs the
// changes that the agent made. It runs as the owner, and opens everything relative to a directory
// and through no symlink or mount.
#pragma once

#include "lib/protocol/history.h"
#include "owner/history/coverage.h"
#include "owner/history/guarded_paths.h"
#include "owner/history/step_log.h"
#include "owner/history/touches.h"

namespace agentuser::owner::history {

/// What a recorder needs of the keeper. The defaults serve while no agent runs.
struct Surroundings {
  /// Called before a directory is listed. Returns false if its events will not say who acted.
  std::function<bool(const tree::Inode&, const std::string& path)> watch =
      [](const tree::Inode&, const std::string&) { return true; };
  /// Has the agent's file opened to the owner.
  std::function<bool(const tree::Inode&)> request_access = [](const tree::Inode&) { return false; };
  /// Returns once every event so far has been read.
  std::function<void()> catch_up = [] {};
  /// Who has changed the contents of the path since the recording began.
  std::function<Actors(const std::string& path)> later_actors = [](const std::string&) {
    return Actors{};
  };
  /// Called often during long work. `total` is 0 if it is not known.
  std::function<void(std::int64_t done, std::int64_t total)> on_step = [](std::int64_t,
                                                                          std::int64_t) {};
};

/// After any exception, the recorder has to be destroyed. The store then keeps its last commit.
class Recorder {
 public:
  /// Throws if the trees cannot be covered, or the store cannot be used.
  Recorder(const KeeperConfig& config, const tree::Trees& trees, std::int64_t size,
           Surroundings surroundings);

  void follow_guard(const GuardsFindings& findings);
  /// Looks at everything. A `thorough` look also tries again what was too large. `after_failure`
  /// says that an agent may have run while nothing was recorded.
  void record_all(bool thorough, bool after_failure);
  /// Unless `at_boundary`, it may put off a file that is open or cannot be read yet.
  void record(Touches touches, bool at_boundary);
  /// Runs `work` under the store's lock, in a transaction.
  void change_steps(const std::function<void(StepLog&, bool has_room)>& work);

  [[nodiscard]] HistoryGaps gaps() const;
  [[nodiscard]] Time last_change() const { return steps_.last_change(); }

 private:
  struct Place {
    int directory;
    const std::string& name;
    const std::string& path;
    std::uint64_t mount;
    std::size_t depth;
  };

  void in_transaction(const std::function<void()>& work);
  void require_few_files(bool thorough);
  void record_batch();
  void add_unignored(Touches& touches);
  bool make_room(std::int64_t bytes, std::int64_t most);
  [[nodiscard]] std::int64_t agents_share() const { return size_ / 8 * 7; }
  void observe(const std::string& path, const Version& before, const Version& now, Actors actors,
               bool doubtful = false);
  void log_observations();
  void check_free_space();

  // recorder_walk.cpp
  void look(const Place& place, const Version& before, Actors above, bool recursive);
  void look_at_directory(const Place& place, tree::Inode& directory, const Version& before,
                         Version now, const Touch& touch, bool recursive);
  void look_at_file(const Place& place, const tree::Inode& file, const Version& before, Version now,
                    const Touch& touch);
  void look_into(const Place& place, const Fd& listing, Actors above);
  void see_removed(const std::string& path, const Version& before, const Touch& touch);
  void empty_directory(const std::string& path, const Touch& touch);
  bool was_covered(std::int64_t inode);
  void note_inodes_below(const std::string& path, const Version& seen);
  void put_off(const std::string& path, const Touch& touch);
  Touch take_touch(const std::string& path, Actors above);
  [[nodiscard]] Actors actors_of(const Touch& touch, const Version& before, const Version& now,
                                 uid_t holder) const;
  [[nodiscard]] std::int64_t size_limit(const std::string& path, const Version& now,
                                        Actors actors) const;
  bool may_add_entry(const std::string& path, Actors actors);

  const KeeperConfig& config_;
  const tree::Trees& trees_;
  std::int64_t size_;
  Surroundings surroundings_;
  Store store_;
  Coverage coverage_;
  StepLog steps_;
  GuardedPaths guarded_;

  Touches batch_;
  Touches put_off_;
  std::vector<Observation> observations_;
  /// After a crash, `batch_` says nothing about a file that has changed since this time.
  std::int64_t batch_time_ = 0;
  std::set<std::string> left_out_;
  std::set<std::string> unstored_;
  /// The inodes of covered files that have lately been changed, moved or removed.
  std::set<std::int64_t> departed_;
  bool has_noted_batch_ = false;
  bool has_findings_ = false;
  bool has_new_ignore_rules_ = false;
  std::int64_t entries_ = 0;
  std::int64_t used_ = 0;
  std::int64_t uncommitted_bytes_ = 0;
  std::int64_t agents_bytes_ = 0;
  std::int64_t done_ = 0;
  std::int64_t total_ = 0;
  bool is_first_copy_ = false;
  bool is_thorough_ = false;
  bool at_boundary_ = false;
};

}  // namespace agentuser::owner::history
