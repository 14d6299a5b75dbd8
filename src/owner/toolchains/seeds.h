// The files that a preset puts in the agent's home.
#pragma once

#include "lib/presets/preset.h"
#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// An owner's file that is missing or malformed only means that nothing is carried over.
HomeFile make_seed(const Owner& owner, const presets::Seed& seed);
/// A script, for the front of PATH, that runs `commands` and then the next program of its name.
HomeFile make_wrapper(const std::string& program, const std::string& commands);

/// An empty object if the text is not TOML.
Json toml_or_nothing(const std::string& text);
/// `table` holds no null.
std::string to_toml(const Json& table);

}  // namespace agentuser::owner::toolchains
