// ~/.config/agentuser/defaults.toml: an owner's settings for new agents. Only the command reads it.
#pragma once

#include "cli/daemon_link.h"
#include "lib/settings/document.h"

namespace agentuser::cli {

/// Lays the file under the "edit" in the options of a Create call, so that it ranks below flags and
/// --config. Throws if it is invalid, or if an agent could have written it.
void add_owner_defaults(Json& options, const settings::PathContext& paths, DaemonLink& daemon);

}  // namespace agentuser::cli
