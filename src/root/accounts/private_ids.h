// The block of uids and gids that an agent with root inside has for its own system's accounts.
#pragma once

#include <sys/types.h>

#include <set>

namespace agentuser::root::accounts {

/// The first id of a block within `first` to `last` that is not `taken`, and has no id of an
/// account, a group, /etc/subuid or /etc/subgid. It changes nothing.
id_t free_private_ids(id_t first, id_t last, const std::set<id_t>& taken);

}  // namespace agentuser::root::accounts
