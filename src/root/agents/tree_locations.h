// Finding out whether an agent's trees are still the directories that were shared with it.
#pragma once

#include "lib/protocol/tree_location.h"
#include "root/agents/record.h"

namespace agentuser::root::agents {

/// Returns true only if every tree is in place. It starts no process and waits for no filesystem,
/// so false can also mean that the kernel's caches do not hold the answer.
bool trees_are_known_in_place(const Record& record, const Identity& owner);

/// Asks agentuser-keeper where each tree is, in the order of the record.
std::vector<TreeLocation> locate_trees(const Record& record);

}  // namespace agentuser::root::agents
