// What the steps changed, for a person to read.
#pragma once

#include "lib/base/clock.h"
#include "owner/history/store.h"
#include "owner/review/patch.h"

namespace agentuser::owner::history {

struct Step {
  std::int64_t number = 0;
  /// Of its last change.
  Time time;
  std::string label;
  /// The files that it changed outside git's own directory, from the top of the project.
  std::vector<std::string> files;
  bool changes_git = false;
  std::int64_t added_lines = 0;
  std::int64_t removed_lines = 0;
  bool is_undone = false;
  /// Some of its changes were taken back, and others stand.
  bool is_partly_undone = false;
};

/// What the agent deleted or overwrote of the owner's, and git did not have.
struct LostWork {
  std::vector<std::string> files;
  /// The step that `undo --to` has to go back to, or nothing if the last step holds it all.
  std::optional<std::int64_t> step_before;
};

/// From the top of the project, if the path lies in it.
std::string shown_path(const std::string& path, const std::string& project);

class Report {
 public:
  Report(const std::string& store_directory, std::string project)
      : store_(store_directory), project_(std::move(project)) {}

  /// The newest comes first. Counting lines can take a run of diff for each file.
  std::vector<Step> steps(std::int64_t most, bool counts_lines);
  /// Those of one step, or else those of the last login that stand. Where the owner changed a file
  /// in between, its path comes more than once.
  std::vector<Change> changes(std::optional<std::int64_t> step);
  review::Patch patch(const Change& change);
  LostWork work_lost_since(Time time);

  /// Labels `step`, or adds an empty step if that is 0. Returns its number.
  std::int64_t add_checkpoint(std::int64_t step, const std::optional<std::string>& label);

  /// Differs from the last call's if the steps do.
  std::int64_t revision();

 private:
  void count_lines(Step& step, const std::vector<Change>& changes);
  std::vector<std::string> missing_from_git(const std::vector<Change>& changes);

  Store store_;
  std::string project_;
};

}  // namespace agentuser::owner::history
