// Looks through the trees, as the owner, for what must be hidden, protected or reported.
#pragma once

#include "owner/scan/git_guard.h"
#include "owner/scan/hard_link_counter.h"
#include "owner/scan/private_data.h"

namespace agentuser::owner::scan {

class TreeScanner {
 public:
  /// This limit does not count git's control files, or the directories that are pinned on the way
  /// to a cover.
  static constexpr std::size_t kMaxCovers = 1000;
  /// The limit on covers for hard links in `mapped`, where a package manager's store can have many
  /// thousands.
  static constexpr std::size_t kMaxCoveredLinks = 200;

  /// The limit on the checkouts whose read-only files follow git.
  static constexpr std::size_t kMaxHistories = 200;

  explicit TreeScanner(ScanContext context);

  void scan_all(tree::ProgressCounter& counter);
  /// Looks at `path` again, with what is below it if `recursive`.
  void scan(const std::string& path, bool recursive, tree::ProgressCounter& counter);
  /// Tells the git guard that `path` has changed or gone.
  void notice_change(const std::string& path) { guard_.notice_change(path); }
  /// Judges git's files and brings the state's covers up to date. Returns false if it met hard
  /// links that only scan_all() can judge.
  bool update_covers(tree::ProgressCounter& counter);
  /// When update_covers() has work to do even if nothing changes.
  [[nodiscard]] std::optional<GuardClock::time_point> next_update() const {
    return guard_.next_check();
  }
  /// Adds a warning for each hidden or protected file that git tracks. This runs git, so it skips a
  /// repository whose configuration an agent could have written. At the `first_scan` no agent has
  /// run yet.
  void warn_of_tracked_files(bool first_scan);

  [[nodiscard]] ScanContext& context() { return context_; }
  [[nodiscard]] const PrivateDataTracker& private_data() const { return private_data_; }
  /// Returns the directories that have been opened since the last call, and so need to be shared.
  std::set<std::string> take_opened() { return std::exchange(opened_, {}); }
  [[nodiscard]] bool is_hidden(const std::string& path) const;
  /// Every path that is_hidden(), or that git's guard hides.
  [[nodiscard]] std::vector<std::string> hidden_paths() const;

 private:
  Fd visit(const tree::OpenTree& tree, const tree::WalkEntry& entry, bool recursive);
  Fd enter(const tree::Inode& directory, const tree::WalkEntry& entry, bool recursive);
  void consider_secret(const std::string& path, const tree::Inode& file);
  void consider_setting(const std::string& path, const tree::Inode& file,
                        settings::SettingKind kind);
  void consider_special(const std::string& path, const tree::Inode& file);
  [[nodiscard]] Author author_of_private(const std::string& path, const tree::Inode& file) const;
  void cover(const std::string& path, CoverKind kind);
  void protect(const std::string& path, const tree::Inode& file, CoverKind kind);
  void cover_outside_links();
  void list_histories();

  ScanContext context_;
  GitGuard guard_;
  PrivateDataTracker private_data_;
  std::set<std::string> opened_;
  tree::Parties parties_;
  tree::PathPatterns hide_;
  tree::PathPatterns protect_;
  tree::PathPatterns secrets_;
  /// The history of all the owner's projects, which a writable directory could hold.
  std::string history_;
  CoverSet covers_;
  /// Where protected symlinks lead, whether or not anything is there yet.
  std::set<std::string> link_targets_;
  /// The secrets that are past the limit of covers. In `acl` the agent still cannot read them,
  /// since they get no ACL entry.
  std::set<std::string> uncovered_secrets_;
  bool covers_changed_ = true;
  HardLinkCounter links_;
};

}  // namespace agentuser::owner::scan
