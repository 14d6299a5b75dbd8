// Decides, setting by setting, what the agent gets of one of the owner's files.
#pragma once

#include "lib/presets/preset.h"
#include "owner/toolchains/owner_settings.h"
#include "owner/toolchains/package_indexes.h"

namespace agentuser::owner::toolchains {

/// Returns the settings that `rules` carries, without credentials and proxies, and brings in the
/// files that they name. `indexes` is given for a package manager's or a version manager's file.
/// There an address only loses its credentials, and a path that is missing inside is left out.
Json filter_settings(const Owner& owner, Carried& carried, const Json& settings,
                     const std::string& file, const presets::Seed& rules, PackageIndexes* indexes);

/// Reads a package manager's file, and filters all of its settings.
Json filter_file(const Owner& owner, Carried& carried, const std::string& file, Format format,
                 PackageIndexes& indexes);

/// Carries every setting, for a file that no preset describes.
const presets::Seed& all_settings();

/// Whether a setting or variable of this name chooses a proxy for connections.
bool names_proxy(const std::string& name);
/// As `is_credential`, for text that starts a program. Any word that looks random counts.
bool may_be_credential(const Owner& owner, const std::string& name, std::string value);
/// "FILE: KEY.KEY", with no key that may be a credential.
std::string setting_label(const std::string& file, const std::vector<std::string>& keys);

}  // namespace agentuser::owner::toolchains
