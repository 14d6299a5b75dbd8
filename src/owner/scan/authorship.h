// Who put a file where it is. Ownership alone cannot say: in `mapped` every file is the owner's,
// and in `acl` the agent can rewrite and rename the owner's files.
#pragma once

#include "lib/protocol/keeper.h"
#include "lib/tree/inode.h"

namespace agentuser::owner::scan {

/// If several have written one path, the later enumerator wins.
enum class Author { kUnknown, kOwner, kAgent };

class Authorship {
 public:
  /// Every change before `quiet_until`, in nanoseconds since 1970, is either judged already or was
  /// made while no agent ran.
  Authorship(const KeeperConfig& config, std::uint64_t quiet_until)
      : config_(config), quiet_until_(quiet_until) {}

  /// The kernel said that `author` wrote `path`, or moved it there.
  void record_write(const std::string& path, Author author);
  /// Forgets the recorded writes. Call it once they have all been judged.
  void clear() { writers_.clear(); }
  [[nodiscard]] Author writer_of(const std::string& path) const;

  /// Returns the file's author, if that can be told. What was in a directory when it was moved in
  /// counts as the work of whoever moved it.
  [[nodiscard]] Author author_of(const std::string& path, const tree::Inode& file) const;

  /// The author to assume for a control file when author_of() cannot tell.
  Author fallback_author = Author::kUnknown;

 private:
  const KeeperConfig& config_;
  std::uint64_t quiet_until_;
  std::map<std::string, Author> writers_;
};

}  // namespace agentuser::owner::scan
