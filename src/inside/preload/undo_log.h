// What git has done to a checkout's files, with enough kept to take it back. Paths are absolute.
#pragma once

#include <sys/stat.h>

#include <map>
#include <string>

namespace agentuser::inside::preload {

class UndoLog {
 public:
  /// Call it before `path` is removed, replaced or made. Only the first call for a path counts.
  void note(const std::string& path);
  /// Makes every path what it was, as far as the keeper allows.
  void undo();
  void clear();

 private:
  struct Original {
    /// The mode is 0 if there was no file.
    struct stat status {};
    /// An open descriptor keeps a removed file's contents at no cost. Otherwise they are here, as a
    /// symlink's target is.
    int file = -1;
    std::string contents;
  };

  static void restore(const std::string& path, const Original& original);

  std::map<std::string, Original> originals_;
};

/// Has the keeper write a read-only file. A private copy needs no keeper.
bool write_covered_file(const std::string& path, mode_t mode, const std::string& contents);

}  // namespace agentuser::inside::preload
