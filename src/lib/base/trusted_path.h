#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace agentuser::inline base {

/// Throws unless only root, or `administrator`, can change what `path` names or holds. Every step
/// is checked from the root down, through symlinks too, so none can change between this check and
/// a read. `what` starts the message: "the policy".
void require_trusted(const std::string& path, std::string_view what, uid_t administrator = 0);

}  // namespace agentuser::inline base
