// Formats a project's steps, and what an undo did, as text and JSON. These functions do no I/O.
#pragma once

#include "lib/protocol/json.h"
#include "owner/history/report.h"
#include "owner/history/undo.h"
#include "owner/review/change.h"

namespace agentuser::cli::views {

/// Returns text such as "a.c, b.c and 3 more; git's data".
std::string describe_files(const owner::history::Step& step, std::size_t most);
/// Returns "", or `separator` and a remark such as "(undone)".
std::string describe_undoing(const owner::history::Step& step, const std::string& separator);
std::string format_steps(const std::vector<owner::history::Step>& steps);
Json steps_to_json(const std::vector<owner::history::Step>& steps);
/// The change in the form that `diff` prints.
owner::review::Change as_shown(const owner::history::Change& change, const std::string& project);

class UndoView {
 public:
  UndoView(const owner::history::UndoResult& result, const std::string& project);

  [[nodiscard]] std::string format_done(bool is_dry_run) const;
  /// The paths that were left alone, each with its reason, and the next step.
  [[nodiscard]] std::string format_left(const std::optional<std::string>& name) const;
  [[nodiscard]] Json to_json() const;
  /// Whether something was left alone that the history covers.
  [[nodiscard]] bool has_left_work() const;

 private:
  struct Entry {
    std::string path;
    bool in_git = false;
    const owner::history::Move* move = nullptr;
    /// Stands in for the usual reason.
    std::string reason;
    const owner::history::RefMove* ref = nullptr;
    /// Its directory is left alone for the same reason, and is named in its place.
    bool is_folded = false;
  };

  const owner::history::UndoResult& result_;
  std::vector<Entry> done_;
  std::vector<Entry> left_;
};

}  // namespace agentuser::cli::views
