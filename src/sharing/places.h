// Facts about a path that decide whether it may be shared.
#pragma once

#include <optional>
#include <string>

#include "base/credentials.h"
#include "sharing/inode.h"

namespace agentuser {

/// Such as "it is a home directory", if the real path `path` is a home, holds one, or is the
/// system's. `holder` is the uid that owns it.
std::optional<std::string> why_reserved(const std::string& path, uid_t holder,
                                        const Identity& owner);

/// Whether anybody but the parties may write in the directory.
bool others_can_write(const Inode& directory, const Identity& owner, const Parties& parties);

/// As mount(8) names it.
std::string filesystem_name(const Inode& file);
bool is_network_filesystem(const std::string& name);
bool supports_acls(const Inode& file);
bool is_read_only(const Inode& file);

}  // namespace agentuser
