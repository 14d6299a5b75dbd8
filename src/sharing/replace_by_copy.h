// The hand-back where root may not chown, as on NFS with root squashing.
#pragma once

#include <string>

#include "sharing/acting.h"

namespace agentuser {

/// Puts a copy that the owner makes, with `permissions`, in place of the agent's `file`, which is
/// `name` in `directory`. The name always leads to whole contents. A directory's entries move into
/// its copy, which its owner can always list and write. Can be repeated after a kill.
void replace_by_copy(Acting& acting, int directory, const std::string& name, const Inode& file,
                     Permissions permissions, const Parties& parties);

}  // namespace agentuser
