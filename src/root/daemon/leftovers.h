// What a crash, or someone's hand, has left inconsistent.
#pragma once

#include "root/agents/lifecycle.h"

namespace agentuser::root::daemon {

struct Leftover {
  std::string problem;
  std::string remedy;
  /// Empty if it takes a person.
  std::function<void()> mend;
};

/// Names nothing that the user database does not show to everyone.
std::vector<Leftover> find_leftovers(agents::AgentStore& store, agents::Sandboxes& sandboxes,
                                     agents::Lifecycle& lifecycle);

}  // namespace agentuser::root::daemon
