// Looks through one git directory for every file by which the owner's git could run a program.
#pragma once

#include "owner/scan/git_judge.h"

namespace agentuser::owner::scan {

using GuardClock = std::chrono::steady_clock;

struct Repository {
  /// The repository's common directory. That is its own path, except for a linked worktree.
  std::string common;
  std::vector<std::string> checkouts;
  std::vector<std::string> hooks_paths;
  std::string object_format = "sha1";
  /// The hook directories and included files that its configuration names, existing or not.
  std::set<std::string> control_paths;
  /// What to cover if it is `guarded`.
  std::vector<Cover> covers;
  bool guarded = false;
  /// When a rebase's file that the agent has just written is to be judged.
  std::optional<GuardClock::time_point> due;
};

class RepositoryCheck {
 public:
  RepositoryCheck(ScanContext& context, GitJudge& judge, Repository& repository)
      : context_(context), judge_(judge), repository_(repository) {}

  /// `is_linked` says that it lies in the "worktrees" of another repository.
  void check_layout(const std::string& path, bool is_linked);
  /// With the files that it includes. `directory` is the repository's.
  void check_config(const std::string& path, const tree::Inode& directory, int depth = 0);
  /// `own` is the repository's "hooks", and not a directory that its configuration names.
  void check_hooks(const std::string& path, bool own);
  /// `due` is from the previous check.
  void check_sequencer_files(const std::string& path, std::optional<GuardClock::time_point> due);

 private:
  ScanContext& context_;
  GitJudge& judge_;
  Repository& repository_;
};

}  // namespace agentuser::owner::scan
