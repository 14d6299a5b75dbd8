// Has root mount the covers that the scanner found, and mount them again when the owner replaces a
// covered file, at which the kernel drops its mount.
#pragma once

#include "owner/keeper/private_copies.h"

namespace agentuser::owner::keeper {

class CoverMounts {
 public:
  CoverMounts(const KeeperStart& start, scan::ScanContext& context)
      : start_(start), context_(context), copies_(Fd(start.copies), context) {}

  /// Returns whether a cover was at `path` or below it.
  bool notice_replacement(const std::string& path);
  void forget_all() { mounted_.clear(); }
  /// Tells it that the scanner has judged a change to `path`, which a private copy may have to
  /// follow.
  void notice_change(const std::string& path);
  /// Mounts what is not mounted, with each private copy as it is. This comes before anything slow.
  void mount_missing();
  /// Also brings the private copies up to date. `knows_commits` says that it can be told which
  /// files git tracks.
  void update(bool knows_commits);

  [[nodiscard]] bool awaits_commits() const { return awaits_commits_; }

  /// The private copy that the agent sees at `path` or above it, if any.
  [[nodiscard]] const Cover* private_copy_at(std::string path) const;
  [[nodiscard]] const PrivateCopies& copies() const { return copies_; }

 private:
  [[nodiscard]] bool is_mounted_here(const Cover& cover) const;
  void mount(const Cover& cover);

  const KeeperStart& start_;
  scan::ScanContext& context_;
  PrivateCopies copies_;
  std::map<std::string, Cover> mounted_;
  /// The paths whose private copy is up to date.
  std::set<std::string> copied_;
  bool awaits_commits_ = false;
};

}  // namespace agentuser::owner::keeper
