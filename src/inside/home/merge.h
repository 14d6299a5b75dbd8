// Joins the owner's present version of a file with what the agent has changed in its own. `base` is
// the owner's version as the agent last got it.
#pragma once

#include <optional>
#include <string>

#include "lib/protocol/json.h"

namespace agentuser::inside::home {

/// The agent's keys and list items stay. Its value for one of the owner's keys stays until the
/// owner changes that key. What the agent has removed comes back, since it may be a rule.
Json merge_settings(const std::optional<Json>& base, const Json& agents, const Json& owners);

/// The owner's lines, followed by those that the agent has added.
std::string merge_lines(const std::string& base, const std::string& agents,
                        const std::string& owners);

}  // namespace agentuser::inside::home
