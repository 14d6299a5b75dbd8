// Which paths of a project the history covers.
#pragma once

#include <set>

#include "lib/tree/trees.h"
#include "owner/git/ignore_rules.h"
#include "owner/history/store.h"

namespace agentuser::owner::history {

/// The name under which `undo` writes a file before it renames it.
inline constexpr std::string_view kStagingPrefix = ".agentuser-undo-";

/// The project and its git directory. Other writable directories are not covered.
std::vector<const tree::OpenTree*> covered_trees(const tree::Trees& trees);

class Coverage {
 public:
  /// How far an ignore file of the agent's counts. It must not be able to take the owner's work out
  /// of the history.
  enum class Trust {
    /// For what the agent makes itself.
    kEveryPattern,
    /// For what the owner makes: a name such as "node_modules" counts, and a wildcard does not.
    kNamesOnly,
    /// For what is covered already.
    kNone,
  };

  Coverage(const KeeperConfig& config, const tree::Trees& trees, Store& store);

  /// The paths that the keeper hides now, with symlinks resolved.
  std::set<std::string> hidden;

  /// Reads the ignore files afresh from now on. If `is_quiet`, no agent can have written one that
  /// the store does not know.
  void reread(bool is_quiet);

  /// Whether no trace of it may be stored. Its parents are the caller's to test.
  [[nodiscard]] bool is_hidden(const std::string& path, bool directory) const;
  /// Whether the keeper is likely to hide it, once it has looked.
  [[nodiscard]] bool may_be_secret(const std::string& path, const tree::Inode& file) const;
  /// Whether it exists only while some command runs, as git's locks do.
  [[nodiscard]] bool is_transient(const std::string& path) const;
  bool is_ignored(const std::string& path, bool directory, Trust trust);

  /// Counts the covered files outside git's own directory, and stops past kMostFiles.
  std::int64_t count_files(const std::function<void()>& on_step);

 private:
  [[nodiscard]] const char* relative_to_project(const std::string& path) const;
  std::vector<std::string> read_patterns(const std::string& relative, Trust trust);

  const KeeperConfig& config_;
  const tree::Trees& trees_;
  Store& store_;
  std::string project_;
  std::string own_store_;
  tree::PathPatterns hide_;
  tree::PathPatterns secrets_;
  std::vector<std::string> global_;
  std::map<Trust, git::IgnoreRules> rules_;
  bool is_quiet_ = false;
};

}  // namespace agentuser::owner::history
