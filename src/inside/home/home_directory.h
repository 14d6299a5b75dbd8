// Files in an agent's home, by relative path. No symlink is followed, since one could lead the
// owner's files into the project.
#pragma once

#include "lib/base/fd.h"

namespace agentuser::inside::home {

class HomeDirectory {
 public:
  explicit HomeDirectory(const std::string& path);

  /// Changes whenever the file does. Empty if it is missing.
  std::string stamp(const std::string& path);
  /// Empty unless it is a regular file within the limit.
  std::optional<std::string> read(const std::string& path, std::size_t limit);
  /// These replace what is there, unless it is a directory, and make the missing parents.
  void write(const std::string& path, std::string_view contents, bool executable = false);
  void link(const std::string& path, const std::string& target);
  /// Replaces whatever is at `to`.
  void move(const std::string& from, const std::string& to);
  /// Also removes the directories that this leaves empty.
  void remove(const std::string& path);
  /// Removes the empty directories that lie `depth` levels below `path`.
  void prune(const std::string& path, int depth);

 private:
  enum class Missing { kFail, kMake };

  /// The directory that holds `path`, or -1. It stays open until the next call.
  int parent_of(const std::string& path, Missing missing);

  std::string path_;
  Fd top_;
  /// The files come sorted, so most are in the same directory as the one before.
  std::string last_parent_path_;
  Fd last_parent_;
};

}  // namespace agentuser::inside::home
