// Chooses the remotes that the bridge serves, and what it needs of the owner's git to reach them.
#pragma once

#include "owner/toolchains/git_config.h"

namespace agentuser::owner::toolchains {

/// `untrusted` is a file of the owner's git or ssh configuration that an agent can write.
void lend_remotes(const Owner& owner, Carried& carried, const std::vector<GitSetting>& settings,
                  const std::optional<std::string>& untrusted);

}  // namespace agentuser::owner::toolchains
