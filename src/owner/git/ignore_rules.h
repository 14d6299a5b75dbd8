// Which files of a checkout git ignores, told from the ignore files alone, so that git need not run
// in a tree that an agent can write.
#pragma once

#include <functional>
#include <unordered_map>

#include "lib/tree/patterns.h"

namespace agentuser::owner::git {

/// The patterns in an ignore file's text. Those after the first 2,000 are dropped.
std::vector<std::string> ignore_patterns_in(std::string_view text);
/// The patterns in the owner's own file for all repositories.
std::vector<std::string> global_ignore_patterns(const std::string& home);

class IgnoreRules {
 public:
  /// Returns the patterns of an ignore file, by its path from the top. It is asked once for each.
  using Reader = std::function<std::vector<std::string>(const std::string& relative)>;

  IgnoreRules(const std::vector<std::string>& global, Reader reader)
      : global_(global), reader_(std::move(reader)) {}

  /// `relative` is a path from the top. Whether one of its parents is ignored is the caller's to
  /// ask.
  bool ignores(const std::string& relative, bool directory);

 private:
  const tree::PathPatterns& patterns_of(const std::string& file);

  tree::PathPatterns global_;
  Reader reader_;
  std::unordered_map<std::string, tree::PathPatterns> files_;
  std::size_t patterns_read_ = 0;
};

}  // namespace agentuser::owner::git
