// Turns the owner's tools and the keeper's state into the owner's part of a sandbox.
#pragma once

#include "lib/protocol/owner_tools.h"
#include "lib/protocol/planner.h"

namespace agentuser::planner {

/// Throws unless every path is normal, since the result comes from a process with the owner's ids.
OwnerTools read_owner_tools(const Opaque& tools);
/// Empty if none have been stored, or if another release stored them.
std::optional<OwnerTools> read_stored_tools(const Opaque& tools);

OwnerView plan_owner_view(const ViewRequest& request);

}  // namespace agentuser::planner
