// Keeps track of the data directories that stay with one user in `acl`, such as PostgreSQL's.
#pragma once

#include "owner/scan/scan_context.h"

namespace agentuser::owner::scan {

class PrivateDataTracker {
 public:
  explicit PrivateDataTracker(ScanContext& context) : context_(context) {}

  /// Looks at a directory below the top of a tree. Returns true if it was closed or private and no
  /// longer is, so that what is in it has to be looked at.
  bool look_at(const tree::Inode& directory, const std::string& path);
  void forget(const std::string& path);
  /// Whether `path` is such a directory, or lies in one.
  [[nodiscard]] bool holds(std::string path) const;
  [[nodiscard]] const std::set<std::string>& paths() const { return paths_; }

 private:
  /// Whether the agent's directory stays closed to the owner. Sets `opened` if it has just ceased
  /// to.
  bool stays_closed(const tree::Inode& directory, bool& opened);

  ScanContext& context_;
  std::set<std::string> paths_;
};

}  // namespace agentuser::owner::scan
