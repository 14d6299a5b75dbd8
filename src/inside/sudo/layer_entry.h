// Entering the namespaces of a sandbox's layer. They belong to the agent, so this takes no
// privilege, and the process keeps its terminal, its parent, its scope and its filter.
#pragma once

namespace agentuser::inside::sudo {

bool has_layer();
/// The caller keeps its ids, and loses the capabilities that this gives when it starts a program.
void enter_layer();
/// The caller has entered the layer as the agent, and becomes uid 0 with every capability there.
void become_root_inside();

}  // namespace agentuser::inside::sudo
