// Mounting a cover in a sandbox.
#pragma once

#include <compare>

#include "lib/base/credentials.h"
#include "lib/protocol/cover.h"

namespace agentuser::mount {

/// Applies `cover` in the caller's mount namespace, which must be a sandbox's, as root. Follows no
/// symlink: a symlink at the path itself is fixed in place. Does nothing if the cover is already
/// there, and returns false if the path is gone. Cover a directory before what is in it.
bool apply_cover(const Cover& cover, const Identity& owner);

}  // namespace agentuser::mount
