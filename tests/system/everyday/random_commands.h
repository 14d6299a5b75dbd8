// Random everyday file and git commands that suit the present state of a repository.
#pragma once

#include <random>
#include <string>

#include "support/process.h"

namespace agentuser::lab {

/// The same seed gives the same commands, as long as each has the same effect on `directory`.
///
/// The commands keep clear of what docs/sharing.md lists as different under `acl`. None makes a
/// hard link, changes an owner, or takes the owner's read or search permission from a directory.
/// None depends on a git setting that the other side made, apart from branch tracking.
class RandomCommands {
 public:
  RandomCommands(unsigned seed, fs::path directory);

  /// One line of bash, to be run in `directory` before the next is asked for.
  std::string next();

 private:
  /// Paths relative to the top, sorted.
  struct Contents {
    Arguments files;
    Arguments directories;
  };

  [[nodiscard]] Contents list() const;
  std::string choose_pattern();
  std::string value_of(const std::string& placeholder, const Contents& contents);
  std::string one_of(const Arguments& choices);

  std::mt19937 random_;
  fs::path directory_;
  unsigned count_ = 0;
};

}  // namespace agentuser::lab
