// Facts about a path that decide whether it may be shared.
#pragma once

#include "lib/base/credentials.h"
#include "lib/tree/inode.h"

namespace agentuser::owner::keeper {

enum class Reserved { kSystem, kHome, kHoldsHomes };

/// Why the real path `path` is no place for a project, if it is not. `holder` is the uid that owns
/// it.
std::optional<Reserved> why_reserved(const std::string& path, uid_t holder, const Identity& owner);

/// Whether anybody but the parties may write in the directory.
bool others_can_write(const tree::Inode& directory, const Identity& owner,
                      const tree::Parties& parties);

bool is_network_filesystem(const std::string& name);

bool is_read_only(const tree::Inode& file);

}  // namespace agentuser::owner::keeper
