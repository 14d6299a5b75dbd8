// What the daemon does for an agent that has root inside. It mounts nothing of the layer's, and
// parses nothing in it.
#pragma once

#include "root/agents/agent_store.h"

namespace agentuser::root::agents {

/// Has a new fork, which has never run, install its source's packages at its first login.
void inherit_packages(const Record& fork, const Opaque& packages);
/// Brings kLayerSeedFile up to date.
void refresh_layer_seed();
/// One of the lists in the layer's notes, or nothing.
Opaque read_layer_note(const Record& record, const char* name);

}  // namespace agentuser::root::agents
