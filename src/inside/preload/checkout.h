// Follows git while it changes the files of a checkout. git replaces a file by removing it and
// making it again, and when the removal fails it carries on with the old contents, so that the next
// commit undoes the change. Here a read-only file is changed by the keeper instead. If the keeper
// refuses, git ends, and the files that it had changed are put back.
#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace agentuser::inside::preload {

class Checkout {
 public:
  /// git changes a checkout only while it holds the lock on the index.
  static bool is_index_lock(std::string_view path);
  void begin(std::string_view lock);
  [[nodiscard]] bool is_lock(std::string_view path) const {
    return is_under_way() && path == lock_;
  }
  /// Call it before the lock is renamed or removed.
  void end();
  [[nodiscard]] bool is_under_way() const { return !lock_.empty(); }
  /// Whether git is changing the checkout and `path` is one of its files.
  [[nodiscard]] bool concerns(std::string_view path) const;

  /// git has removed or made the file by itself.
  void note_change(const char* path) { changed_.insert(path); }
  /// git could not remove the file. Nothing happens until it is clear whether git makes it again.
  void put_off_removal(const char* path);
  void finish_removal();
  [[nodiscard]] bool is_removing(std::string_view path) const { return removing_ == path; }

  /// A directory stays pinned after the last read-only file in it has gone.
  static bool remove_emptied_directory(const char* path);

  /// Returns a descriptor for git to write the read-only file's contents to.
  int open_draft(const char* path, mode_t mode);
  /// Has the keeper write the file if `file` is that draft, and returns its path.
  std::optional<std::string> finish_draft(int file, bool is_closing);

 private:
  [[noreturn]] void refuse(const std::string& path);

  std::string lock_;
  std::set<std::string> changed_;
  std::string removing_;
  int draft_ = -1;
  std::string draft_path_;
  mode_t draft_mode_ = 0;
  bool draft_is_written_ = false;
};

}  // namespace agentuser::inside::preload
