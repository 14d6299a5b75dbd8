// Reads what the command needs from the person who runs it: directories, flags and an ssh key.
#pragma once

#include "cli/invocation.h"
#include "cli/views/agent_views.h"
#include "lib/settings/document.h"

namespace agentuser::cli {

/// Returns the home directory and the working directory. The latter is empty if it has been
/// removed.
settings::PathContext caller_paths();
views::Viewer caller_view();
/// The home in the user database, whatever HOME says.
std::string account_home();

/// Returns the absolute directory that `create NAME [DIR]` means.
std::string choose_project(const std::string& name, const std::optional<std::string>& directory,
                           const settings::PathContext& paths);
/// Turns the flags into an edit for apply_edit(). A flag overrides the --config file.
Json edit_from_flags(const SettingsFlags& flags, const settings::PathContext& paths);
/// Returns the public half of ~/.ssh/agentuser_ed25519, and makes the key if it is missing. Returns
/// nothing if there is no ssh client. Throws if the key cannot be made or read.
std::optional<std::string> ensure_ssh_key();

}  // namespace agentuser::cli
