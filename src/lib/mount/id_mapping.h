#pragma once

#include "lib/base/credentials.h"
#include "lib/base/fd.h"

namespace agentuser::mount {

enum class RootMapping { kUnmapped, kKept };

/// A user namespace that no process lives in. A mount mapped through it shows the owner's files as
/// the agent's, and stores the agent's as the owner's.
Fd make_id_mapping(Identity owner, const Identity& agent,
                   RootMapping root = RootMapping::kUnmapped);

}  // namespace agentuser::mount
