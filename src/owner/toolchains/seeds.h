// The files that a preset puts in the agent's home.
#pragma once

#include "lib/presets/preset.h"
#include "owner/toolchains/owner_settings.h"
#include "owner/toolchains/package_indexes.h"

namespace agentuser::owner::toolchains {

/// `indexes` is as for filter_settings().
void add_seed(const Owner& owner, Carried& carried, const presets::Seed& seed,
              PackageIndexes* indexes);
/// Adds a file of NAME=VALUE lines, unless it would be empty.
void add_assignments(Carried& carried, const std::string& path, const Json& settings,
                     Format format);
void add_setup(const Owner& owner, Carried& carried, const presets::Setup& setup);
/// A script, for the front of PATH, that runs `commands` and then the next program of its name.
HomeFile make_wrapper(const std::string& program, const std::string& commands);

/// Joins tables and lists. Otherwise the value in `more` wins.
void merge_into(Json& settings, const Json& more);

}  // namespace agentuser::owner::toolchains
