// Formats an agent's changes as text and JSON. These functions do no I/O.
#pragma once

#include "owner/review/review.h"

namespace agentuser::cli::views {

/// Where a diff goes decides how the bytes of a file are written.
enum class DiffMedium {
  /// The bytes are written unchanged, so that the diff can be applied.
  kFile,
  /// The bytes are escaped, since a pipe may end at a terminal. A line's final carriage return is
  /// kept.
  kPipe,
  kTerminal,
  kColourTerminal,
};

using PatchSource = std::function<owner::review::Patch(const owner::review::Change&)>;

/// What a person gets in the place of changes that nobody would read one by one.
struct DiffSummary {
  /// How many changes each ignored directory has.
  std::map<std::string, std::size_t> folded;
  /// The agent's commits, each as "ID SUBJECT".
  std::vector<std::string> commits;
};

std::string format_commits(const std::vector<std::string>& commits);
/// Passes a diff in git's format to `write`, one change at a time. Lines that start with "#" say
/// what that format cannot.
void write_diff(const std::vector<owner::review::Change>& changes, const PatchSource& patch_of,
                DiffMedium medium, const std::function<void(const std::string&)>& write,
                const DiffSummary& summary = {});
/// Returns one line for each change, and a total.
std::string format_change_stat(const std::vector<owner::review::Change>& changes,
                               const PatchSource& patch_of, const DiffSummary& summary = {});
/// Returns one line for each change that `apply` held back, with the reason.
std::string format_held_changes(const std::vector<owner::review::Change>& held);
/// Returns text such as "3 changes" or "1 change and git's data".
std::string count_changes(const std::vector<owner::review::Change>& changes);
Json change_to_json(const owner::review::Change& change, const owner::review::Patch& patch,
                    bool with_hunks);

}  // namespace agentuser::cli::views
