// Chooses the fewest of the owner's paths that hold the files that a command did not find.
#pragma once

#include "cli/learn/learn.h"

namespace agentuser::cli::learn {

struct ProposedPaths {
  /// The paths are spelt as the owner would write them, with "~" and through symlinks.
  std::set<std::string> expose;
  std::set<std::string> copy;
  std::vector<std::string> notes;
};

ProposedPaths propose_paths(const LearnRequest& request);

}  // namespace agentuser::cli::learn
