// One difference between the owner's project and what an agent in `review` sees.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace agentuser::owner::review {

enum class EntryType { kAbsent, kFile, kDirectory, kSymlink, kSpecial };

struct EntryState {
  EntryType type = EntryType::kAbsent;
  /// The permission bits, without setuid, setgid and sticky.
  mode_t mode = 0;
  std::uint64_t size = 0;
  std::uint64_t inode = 0;
  /// Nanoseconds since 1970.
  std::int64_t modified = 0;
  std::int64_t changed = 0;

  [[nodiscard]] bool exists() const { return type != EntryType::kAbsent; }
  [[nodiscard]] bool is_directory() const { return type == EntryType::kDirectory; }
};

/// Why `apply` leaves a change where it is.
enum class Hold {
  kNone,
  /// The owner changed the path too.
  kConflict,
  /// It would run on the owner's side, or the settings hide or protect it.
  kProtected,
  /// It cannot be read, lies too deep, or is another filesystem's or another user's to change.
  kUnreadable,
};

/// What a path is to a repository.
enum class GitPart { kOther, kObject, kRef };

struct Change {
  /// From the top of the project. Any bytes: the agent chose them.
  std::string path;
  /// `before` is the owner's entry, and `after` is the agent's.
  EntryState before;
  EntryState after;
  Hold hold = Hold::kNone;
  /// Part of a repository's own directory: objects, refs and the like.
  bool in_git = false;
  GitPart git = GitPart::kOther;
  /// Since when the agent has had its own version, in nanoseconds.
  std::int64_t since = 0;

  /// "added", "deleted", "modified" or "replaced", which means that the type changed.
  [[nodiscard]] const char* kind() const {
    if (!before.exists()) return "added";
    if (!after.exists()) return "deleted";
    return before.type == after.type ? "modified" : "replaced";
  }
};

}  // namespace agentuser::owner::review
