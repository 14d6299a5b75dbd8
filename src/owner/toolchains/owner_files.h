// Reads an owner's files, and refuses any path that leads through a tree which an agent can write.
#pragma once

#include <map>
#include <set>

#include "lib/base/files.h"

namespace agentuser::owner::toolchains {

struct Resolved {
  /// With no symlink in it.
  std::string path;
  /// The symlinks on the way, each as its real path and its target.
  std::vector<std::pair<std::string, std::string>> links;
};

class OwnerFiles {
 public:
  OwnerFiles(std::string home, std::vector<std::string> untrusted);

  /// The home directory's real path.
  [[nodiscard]] const std::string& home() const { return home_; }
  /// "~/.nvm" for a path in the home, for messages.
  [[nodiscard]] std::string abbreviated(const std::string& path) const;

  /// Whether a name on the way from the home, or else from the root, begins with a dot.
  [[nodiscard]] bool is_hidden(const std::string& path) const {
    return abbreviated(path).find("/.") != std::string::npos;
  }

  /// Empty if the path is relative, is missing, loops, or passes through a writable tree.
  [[nodiscard]] std::optional<Resolved> resolve(const std::string& path) const;
  /// Whether a symlink leads the path into such a tree, where an agent decides if it exists.
  [[nodiscard]] bool links_into_untrusted(const std::string& path) const;
  /// A path that matches the pattern and leads into such a tree, whether or not it exists.
  [[nodiscard]] std::optional<std::string> untrusted_match(const std::string& pattern) const;
  [[nodiscard]] bool exists(const std::string& path) const { return resolve(path).has_value(); }
  /// Whether this real path lies in a writable tree.
  [[nodiscard]] bool is_untrusted(const std::string& path) const;
  /// Whether a writable tree lies at or under this real path.
  [[nodiscard]] bool holds_untrusted(const std::string& path) const;

  /// The first `limit` bytes of a regular file that resolves and that the owner can read.
  [[nodiscard]] std::optional<std::string> read(const std::string& path,
                                                std::size_t limit = kSmallFileLimit) const;
  /// As `read`, as plain text, and empty for a missing file.
  [[nodiscard]] std::string read_text(const std::string& path) const;
  /// Sorted names. Empty for anything but a readable directory that resolves.
  [[nodiscard]] std::vector<std::string> list(const std::string& directory) const;
  /// The existing paths that match, where "*" stands for any part of one name.
  [[nodiscard]] std::vector<std::string> matches(const std::string& pattern) const;

 private:
  [[nodiscard]] std::optional<Resolved> follow(const std::string& path) const;
  [[nodiscard]] std::optional<Resolved> resolve_from_parent(const std::string& path) const;

  /// An object lives for one search, so it may remember what it has found.
  mutable std::map<std::string, std::optional<Resolved>> resolved_;
  std::string named_home_;
  std::string home_;
  std::vector<std::string> untrusted_;
};

/// Without a byte order mark or carriage returns.
std::string plain_text(std::string bytes);

/// These three follow symlinks, wherever they lead.
bool is_directory(const std::string& path);
bool is_regular_file(const std::string& path);
/// A regular file that the caller may run.
bool is_program(const std::string& path);

bool has_ancestor_in(const std::set<std::string>& paths, std::string path);

}  // namespace agentuser::owner::toolchains
