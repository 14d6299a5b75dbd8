// Finds the repositories and ".git" files in the trees, and has each judged again when something
// that it depends on changes. The owner's own repositories get covers. The rest are only judged, so
// that the agent can make, configure and delete repositories of its own, and a build's clones.
#pragma once

#include <deque>

#include "owner/scan/repository_check.h"

namespace agentuser::owner::scan {

class GitGuard {
 public:
  /// Git directories and ".git" files together.
  static constexpr std::size_t kMaxRepositories = 10'000;

  explicit GitGuard(ScanContext& context) : context_(context) {}

  /// Tells the guard that `path`, whose last part is `name`, exists or has changed.
  void notice(const std::string& path, const std::string& name);
  /// Tells the guard of a directory, which may yet become a repository.
  void notice_directory(const std::string& path, const tree::Inode& directory);
  /// Tells the guard that `path` has changed or gone.
  void notice_change(const std::string& path);
  /// Judges again whatever a change concerns, and says whether there was anything.
  bool check(tree::ProgressCounter& counter);
  /// When check() has work to do even if nothing changes.
  [[nodiscard]] std::optional<GuardClock::time_point> next_check() const;

  [[nodiscard]] const CoverSet& covers() const { return covers_; }
  /// The checkouts whose configuration is the owner's, each with its repository.
  [[nodiscard]] const std::map<std::string, const Repository*>& guarded_checkouts() const {
    return checkouts_;
  }

 private:
  static constexpr std::size_t kMaxAgentsDirectories = 4096;

  struct Pointer {
    /// The git directory that it leads to, if that is in a tree.
    std::string target;
    /// To be covered always, or if the target is guarded.
    std::optional<Cover> cover;
  };

  [[nodiscard]] bool has_room_for(const std::string& path);
  void add_repository(const std::string& path);
  /// Whether a repository is guarded depends on those above it.
  void recheck_below(const std::string& path);
  [[nodiscard]] bool is_git_directory(const std::string& path) const;
  /// Whether a walk lists every directory down to `path`, which is in a tree.
  [[nodiscard]] bool is_walked(const std::string& path) const;
  void drop_what_has_gone();
  void check_global_configuration();
  void check_pointer(const std::string& path);
  [[nodiscard]] Pointer judge_pointer(const std::string& path, GitJudge& judge) const;
  void set_pointer(const std::string& path, Pointer pointer);
  void parse_configurations_ahead();
  void check_repository(const std::string& path);
  [[nodiscard]] bool was_completed_by_agent(const std::string& path,
                                            const tree::Inode& directory) const;
  [[nodiscard]] Author maker_of_repository(const std::string& path,
                                           const tree::Inode& directory) const;
  [[nodiscard]] bool should_guard(const std::string& path, const tree::Inode& directory,
                                  bool is_new);
  void keep_findings(const std::string& subject, Findings findings);
  void cover_all();

  ScanContext& context_;
  ConfigCache configs_;
  /// A repository that has yet to be checked has no `common`.
  std::map<std::string, Repository> repositories_;
  std::map<std::string, Pointer> pointers_;
  /// Pairs of a target and a pointer that leads to it.
  std::set<std::pair<std::string, std::string>> targets_;
  /// What the system's and the owner's global configuration add to every repository.
  Repository global_;

  /// A subject is the path of a repository or a pointer, or "" for the global configuration.
  std::set<std::string> stale_{""};
  std::map<std::string, std::set<std::string>> dependents_;
  std::map<std::string, std::set<std::string>> links_;
  /// The repositories that have a `due`.
  std::set<std::string> waiting_;
  /// The last directories that the agent was seen to make or move, oldest first.
  std::deque<tree::FileId> agents_directories_;

  CoverSet covers_;
  std::map<std::string, const Repository*> checkouts_;
};

}  // namespace agentuser::owner::scan
