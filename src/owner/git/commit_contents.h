// What a repository's commits hold at some paths.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace agentuser::owner::git {

/// The ids in the text of a loose ref or of packed-refs.
std::vector<std::string> ids_in_refs(std::string_view text);

struct CommitQuery {
  std::string repository;
  std::string object_format;
  /// The commits that `tips` lead to and `excluded` do not.
  std::set<std::string> tips;
  std::set<std::string> excluded;
  std::vector<std::string> pathspecs;
  /// Also gives what the newest few hold without having changed it.
  bool with_inherited = false;
  /// Also gives what each file was before a commit changed it.
  bool with_parents = false;
  /// Only this many of the newest are read.
  std::size_t most_commits = 2000;
};

inline constexpr char kExecutableMark[] = "x";
/// A path, and the id of the regular file's blob there, followed by the mark if it is executable.
/// An empty version says that a commit has no file there.
using FileVersion = std::pair<std::string, std::string>;
/// The agent can make this take a minute, or throw.
std::set<FileVersion> versions_in_commits(const CommitQuery& query);
/// Reads the output of `git diff-tree -z`.
std::set<FileVersion> versions_in_diff(std::string_view output, bool with_old_blobs);

}  // namespace agentuser::owner::git
