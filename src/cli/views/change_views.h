// An agent's changes in `review`, as text and JSON. Pure.
#pragma once

#include "owner/review/review.h"

namespace agentuser::cli::views {

/// Where a diff goes decides how the bytes of a file are written.
enum class DiffMedium {
  /// Exactly, so that the diff can be applied.
  kFile,
  /// Escaped, since a pipe may end at a terminal; a line's final carriage return is kept.
  kPipe,
  kTerminal,
  kColourTerminal,
};

using PatchSource = std::function<owner::review::Patch(const owner::review::Change&)>;

/// A diff in git's format, given to `write` one change at a time. What that format cannot say is
/// in lines that start with "#".
void write_diff(const std::vector<owner::review::Change>& changes, const PatchSource& patch_of,
                DiffMedium medium, const std::function<void(const std::string&)>& write);
/// One line for each change, and a total.
std::string format_change_stat(const std::vector<owner::review::Change>& changes,
                               const PatchSource& patch_of);
/// One line for each change that `apply` left, with the reason.
std::string format_held_changes(const std::vector<owner::review::Change>& held);
/// "3 changes", or "1 change and git's data".
std::string count_changes(const std::vector<owner::review::Change>& changes);
Json change_to_json(const owner::review::Change& change, const owner::review::Patch& patch,
                    bool with_hunks);

}  // namespace agentuser::cli::views
