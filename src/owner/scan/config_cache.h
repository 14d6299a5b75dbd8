// Parses each distinct text of a git configuration once, since every parse is a run of git. It goes
// by contents, because a write through mmap() need not change any time stamp.
#pragma once

#include <set>
#include <unordered_map>

#include "owner/git/git_files.h"

namespace agentuser::owner::scan {

class ConfigCache {
 public:
  /// Empty if git cannot be run.
  std::optional<git::GitConfig> parse(const std::string& text);
  /// Parses the new ones together, ahead of the calls to parse().
  void prepare(const std::set<std::string>& texts);

 private:
  void remember(const std::string& text, git::GitConfig config);

  std::unordered_map<std::string, git::GitConfig> parsed_;
  std::size_t bytes_ = 0;
};

}  // namespace agentuser::owner::scan
