// Follows git while it changes the files of a checkout. git replaces a file by removing it and
// making it again, and when the removal fails it carries on with the old contents, so that the next
// commit undoes the change. Here a read-only file is changed by the keeper instead. If the keeper
// refuses, every file is put back, and git is not allowed to save its index, so that it fails in
// its own way.
#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "inside/preload/undo_log.h"

namespace agentuser::inside::preload {

class Checkout {
 public:
  enum class Scope {
    kNothing,
    /// git names a checkout's files from its top.
    kRelativePaths,
    kAllPaths,
  };
  Scope scope = Scope::kNothing;

  /// The absolute path, if `path` is one of the files to follow.
  [[nodiscard]] std::optional<std::string> followed(std::string_view path) const;
  /// Call it before git makes a file.
  void before_creation(const std::string& path);
  /// Call it before git removes or replaces one.
  void before_change(const std::string& path);

  /// git could not remove the file. It usually makes it again, so nothing happens yet.
  void put_off_removal(const std::string& path) { removing_.insert(path); }
  [[nodiscard]] bool is_removing(const std::string& path) const { return removing_.contains(path); }
  void refuse(const std::string& path);

  /// Returns a descriptor for git to write the read-only file's contents to.
  int open_draft(const std::string& path, mode_t mode);
  [[nodiscard]] bool is_draft(int file) const { return file >= 0 && file == draft_; }
  /// Has the file written, once, and returns its path.
  const std::string& write_draft();
  void close_draft() { draft_ = -1; }

  /// git is about to save its index, or to exit. False if everything has been put back instead.
  bool finish(bool has_succeeded);
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  void remove_files();

  /// Without a cover nothing is refused, and nothing need be kept.
  std::optional<bool> has_covers_;
  UndoLog log_;
  std::set<std::string> removing_;
  bool made_setting_ = false;
  std::string refused_;
  bool has_failed_ = false;

  int draft_ = -1;
  std::string draft_path_;
  mode_t draft_mode_ = 0;
  bool draft_is_written_ = false;
};

}  // namespace agentuser::inside::preload
