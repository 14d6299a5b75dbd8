// Looks through the trees, as the owner, for what must be hidden, protected or reported.
#pragma once

#include <set>
#include <string>

#include "sharing/git_guard.h"
#include "sharing/link_census.h"
#include "sharing/lookout.h"
#include "sharing/patterns.h"

namespace agentuser {

class Inspector {
 public:
  /// Besides git's control files and the directories that are pinned on the way.
  static constexpr std::size_t kMaxCovers = 1000;
  /// In `mapped`: a package manager's store can have many thousands.
  static constexpr std::size_t kMaxCoveredLinks = 200;

  explicit Inspector(Lookout lookout);

  void inspect_all(Pulse& pulse);
  /// Looks at `path` again, with what is below it if `recursive`.
  void inspect(const std::string& path, bool recursive, Pulse& pulse);
  /// Tells the git guard that `path` has changed or gone.
  void notice_change(const std::string& path) { guard_.notice_change(path); }
  /// Judges git's files and brings the findings' covers up to date. False if it met hard links that
  /// only inspect_all() can judge.
  bool conclude();
  /// Notes the hidden files that git tracks. This runs git, so it skips a repository whose
  /// configuration an agent could have written, which at the `first_look` none has.
  void note_tracked_files(bool first_look);

  [[nodiscard]] bool is_hidden(const std::string& path) const;

 private:
  Fd visit(const OpenTree& tree, const WalkEntry& entry, bool recursive);
  Fd enter(const Inode& directory, const WalkEntry& entry, bool recursive);
  void consider_secret(const std::string& path, const Inode& file);
  void consider_setting(const std::string& path, const Inode& file);
  void consider_special(const std::string& path, const Inode& file);
  [[nodiscard]] Author author_of_private(const std::string& path, const Inode& file) const;
  void cover(const std::string& path, CoverKind kind);
  void protect(const std::string& path, const Inode& file);
  void cover_outside_links();

  Lookout lookout_;
  GitGuard guard_;
  Parties parties_;
  PathPatterns hide_;
  PathPatterns protect_;
  PathPatterns secrets_;
  PathPatterns settings_;
  CoverSet covers_;
  /// Where protected symlinks lead, whether or not anything is there yet.
  std::set<std::string> link_targets_;
  /// Past the limit of covers. In `acl` they stay unread, since they get no entry.
  std::set<std::string> uncovered_secrets_;
  bool covers_changed_ = true;
  LinkCensus links_;
};

}  // namespace agentuser
