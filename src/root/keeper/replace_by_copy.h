// The hand-back where root may not chown, as on NFS with root squashing.
#pragma once

#include "root/keeper/owner_credentials.h"

namespace agentuser::root::keeper {

/// Puts a copy that the owner makes, with `permissions`, in place of the agent's `file`, which is
/// `name` in `directory`. The name always leads to whole contents. A directory's entries move into
/// its copy, which its owner can always list and write. Can be repeated after a kill.
void replace_by_copy(OwnerCredentials& credentials, int directory, const std::string& name,
                     const tree::Inode& file, tree::Permissions permissions,
                     const tree::Parties& parties);

}  // namespace agentuser::root::keeper
