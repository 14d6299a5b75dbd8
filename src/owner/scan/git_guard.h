// Finds every file in the trees through which the owner's git could be made to run a program.
// The owner's own repositories get covers. The rest are only judged, so that the agent can make,
// configure and delete repositories of its own, and a build's clones.
#pragma once

#include "owner/scan/git_judge.h"

namespace agentuser::owner::scan {

class GitGuard {
 public:
  /// Git directories and ".git" files together.
  static constexpr std::size_t kMaxRepositories = 2000;

  explicit GitGuard(ScanContext& context) : context_(context), judge_(context) {}

  /// Tells the guard that `path`, whose last part is `name`, exists or has changed.
  void notice(const std::string& path, const std::string& name);
  /// Tells the guard that `path` has changed or gone.
  void notice_change(const std::string& path);
  /// Judges everything again if anything that matters has changed, and says whether it had.
  bool check();

  [[nodiscard]] const CoverSet& covers() const { return covers_; }
  /// Whether the checkout's configuration is the owner's.
  [[nodiscard]] bool guards_checkout(const std::string& path) const;

 private:
  struct Repository {
    /// The repository's common directory. That is its own path, except for a linked worktree.
    std::string common;
    std::vector<std::string> checkouts;
    std::vector<std::string> hooks_paths;
    /// What to cover if it is `guarded`.
    std::vector<Cover> covers;
    bool guarded = false;
  };

  void add_candidate(std::set<std::string>& candidates, const std::string& path);
  [[nodiscard]] bool is_git_directory(const std::string& path) const;
  /// Whether a walk lists every directory down to `path`, which is in a tree.
  [[nodiscard]] bool is_walked(const std::string& path) const;
  void check_pointer(const std::string& path);
  void check_repository(const std::string& path, Repository& repository);
  void check_layout(const std::string& path, Repository& repository);
  void check_config(const std::string& path, const tree::Inode& directory, Repository& repository,
                    int depth);
  void check_hooks(const std::string& path, Repository& repository);
  void check_sequencer_files(const std::string& path);
  [[nodiscard]] bool should_guard(const std::string& path, const tree::Inode& directory);
  [[nodiscard]] std::string expanded(const std::string& path) const;
  /// Follows `path`, and opens what is there if the agent can reach it.
  std::optional<std::pair<std::string, tree::Inode>> resolve_and_open(const std::string& path);
  void cover_all();

  ScanContext& context_;
  GitJudge judge_;
  bool stale_ = true;
  std::set<std::string> directories_;
  std::set<std::string> pointers_;
  std::map<std::string, Repository> repositories_;
  /// The git directories that the previous check() found.
  std::set<std::string> previous_repositories_;
  /// What the system's and the owner's global configuration add to every repository.
  Repository global_;
  CoverSet covers_;
};

}  // namespace agentuser::owner::scan
