// gitignore patterns.
#pragma once

#include "lib/protocol/keeper.h"

namespace agentuser::tree {

/// Takes a pattern that is a full path in one of the trees, as a shell makes of "~/project/file",
/// from that tree's top.
std::vector<std::string> patterns_in(const std::vector<SharedTree>& trees,
                                     std::vector<std::string> patterns);

class PathPatterns {
 public:
  explicit PathPatterns(const std::vector<std::string>& lines);

  /// The verdict of the last pattern that matches: false for a "!" pattern, empty if none does.
  /// `relative` is a path from the top of a tree. Its parents are the caller's to test.
  [[nodiscard]] std::optional<bool> match(const char* relative, bool directory) const;

 private:
  struct Pattern {
    std::vector<std::string> segments;
    /// What the last segment has before its first wildcard, and after its last.
    std::string prefix;
    std::string suffix;
    /// The longest segment that has no wildcard. Most paths are ruled out by lacking it.
    std::string literal;
    bool negated = false;
    bool directories_only = false;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace agentuser::tree
