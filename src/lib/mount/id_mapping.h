#pragma once

#include "lib/base/credentials.h"
#include "lib/base/fd.h"

namespace agentuser::mount {

/// A user namespace that no process lives in. A mount mapped through it shows the owner's files as
/// the agent's, and stores the agent's as the owner's. Every other id stays as it is, root's
/// included. The caller needs CAP_SETUID, CAP_SETGID and CAP_SETFCAP.
Fd make_id_mapping(const Identity& owner, const Identity& agent);

}  // namespace agentuser::mount
