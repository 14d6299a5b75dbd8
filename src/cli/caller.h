// What the command takes from the person who runs it.
#pragma once

#include "cli/invocation.h"
#include "cli/views/agent_views.h"
#include "lib/settings/document.h"

namespace agentuser::cli {

/// The home directory, and the working directory, which is empty if it has been removed.
settings::PathContext caller_paths();
views::Viewer caller_view();

/// The absolute directory that `create NAME [DIR]` means.
std::string choose_project(const std::string& name, const std::optional<std::string>& directory,
                           const settings::PathContext& paths);
/// The flags as an edit for apply_edit(). A flag overrides the --config file.
Json edit_from_flags(const SettingsFlags& flags, const settings::PathContext& paths);
/// The variables that say where the caller's tools are.
Json recorded_environment();
/// The public half of ~/.ssh/agentuser_ed25519, which is made if it is missing. Empty if there is
/// no ssh client. Throws if the key cannot be made or read.
std::optional<std::string> ensure_ssh_key();

}  // namespace agentuser::cli
