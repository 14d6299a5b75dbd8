// Who put a file where it is. Ownership alone cannot say: in `mapped` every file is the owner's,
// and in `acl` the agent can rewrite and rename the owner's files.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "sharing/brief.h"
#include "sharing/inode.h"

namespace agentuser {

/// When several have written one path, the greatest counts.
enum class Author { kUnknown, kOwner, kAgent };

class Authorship {
 public:
  /// Every change before `quiet_until`, in nanoseconds since 1970, is either judged already or was
  /// made while no agent ran.
  Authorship(const Brief& brief, std::uint64_t quiet_until)
      : brief_(brief), quiet_until_(quiet_until) {}

  /// The kernel said that `author` wrote `path`, or moved it there.
  void witness(const std::string& path, Author author);
  /// The witnessed changes have been judged.
  void clear() { witnessed_.clear(); }
  [[nodiscard]] Author witnessed(const std::string& path) const;

  /// What was in a directory when it arrived counts as the work of whoever brought it.
  [[nodiscard]] Author of(const std::string& path, const Inode& file) const;

  /// Whom to blame for a control file when of() cannot say.
  Author suspect = Author::kUnknown;

 private:
  const Brief& brief_;
  std::uint64_t quiet_until_;
  std::map<std::string, Author> witnessed_;
};

}  // namespace agentuser
