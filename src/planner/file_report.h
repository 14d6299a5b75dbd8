// What the keeper has found in the shared trees, in words.
#pragma once

#include "lib/protocol/planner.h"

namespace agentuser::planner {

/// Every text is safe to print.
struct FileReport {
  /// Sentences.
  std::vector<std::string> warnings;
  /// Sentences about new files that would run a program on the owner's side.
  std::vector<std::string> flagged;
  /// Absolute paths.
  std::vector<std::string> hidden;
  std::vector<std::string> read_only;
  std::optional<std::string> history_stopped;
};

/// Paths in `project` are given relative to it.
FileReport report_on_files(const FileFacts& facts, const std::string& project);

}  // namespace agentuser::planner
