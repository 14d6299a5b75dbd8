// Configures git inside a sandbox as the owner's is, but for their keys and credential helpers.
#pragma once

#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// One line of `git config --list --show-scope --show-origin`.
struct GitSetting {
  std::string scope;
  std::string origin;
  std::string key;
  std::string value;
};

/// Fills in `gitconfig` and the remotes, and carries the files that it names and what ssh knows of
/// those.
void carry_git_config(const Owner& owner, Carried& carried);

}  // namespace agentuser::owner::toolchains
