// Root's job in a tree: giving the agent's files to the owner, and taking its entries away.
#pragma once

#include "sharing/notes.h"
#include "sharing/trees.h"

namespace agentuser {

enum class AgentEntries { kKeep, kRevoke };

/// Needs root, and the agent frozen or stopped. Can be repeated after a kill. What cannot be
/// changed becomes a note.
Notes hand_back(const Brief& brief, const Trees& trees, AgentEntries entries, Pulse& pulse);

}  // namespace agentuser
