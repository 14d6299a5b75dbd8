// The fewest of the owner's paths that hold what a command missed.
#pragma once

#include "cli/learn/learn.h"

namespace agentuser::cli::learn {

struct ProposedPaths {
  /// As the owner would write them.
  std::set<std::string> expose;
  std::set<std::string> copy;
  std::vector<std::string> notes;
};

ProposedPaths propose_paths(const LearnRequest& request);

}  // namespace agentuser::cli::learn
