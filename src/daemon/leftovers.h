// What a crash, or someone's hand, has left inconsistent.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agents/lifecycle.h"

namespace agentuser {

struct Leftover {
  std::string problem;
  std::string remedy;
  /// Empty if it takes a person.
  std::function<void()> mend;
};

/// Names nothing that the user database does not show to everyone.
std::vector<Leftover> find_leftovers(Registry& registry, Sandboxes& sandboxes,
                                     Lifecycle& lifecycle);

}  // namespace agentuser
