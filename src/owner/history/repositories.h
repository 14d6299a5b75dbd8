// The rules by which an undo leaves git's own files usable.
#pragma once

#include "owner/history/plan.h"

namespace agentuser::owner::history {

/// Finds the directories that git takes for repositories, before a plan or after it.
class Repositories {
 public:
  Repositories(const tree::Trees& trees, const Plan& plan) : trees_(trees), plan_(plan) {}

  /// The repositories that `path` lies in, the innermost first.
  std::vector<std::string> around(const std::string& path);

 private:
  bool is_repository(const std::string& directory);

  const tree::Trees& trees_;
  const Plan& plan_;
  std::map<std::string, bool> known_;
};

/// Keeps every object that a commit of the owner's could need. HEAD, its branch and the index go
/// back together or not at all.
void keep_repositories_whole(Store& store, const tree::Trees& trees, Repositories& repositories,
                             Plan& plan, bool force);

}  // namespace agentuser::owner::history
