// Which directories may be shared.
#pragma once

#include <vector>

#include "sharing/sharing.h"

namespace agentuser {

/// The work of choose_trees(), in a process that has become the owner. `agents` are the uids of all
/// agents.
TreeChoice choose_as_owner(const TreeRequest& request, const std::vector<uid_t>& agents);

}  // namespace agentuser
