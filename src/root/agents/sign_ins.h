// The directories in which an owner's agent programs keep a sign-in for all of that owner's agents.
// Root makes and removes them, and never opens a file in one.
#pragma once

#include "lib/base/credentials.h"

namespace agentuser::root::agents {

/// It holds one directory for each preset, and only root can reach it.
std::string sign_ins_directory(uid_t owner, const std::string& owner_name);

/// Returns whether the preset's directory is new.
bool open_sign_in(const Identity& owner, const std::string& preset);
void remove_sign_in(const Identity& owner, const std::string& preset);

}  // namespace agentuser::root::agents
