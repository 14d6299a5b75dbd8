// Reading the daemon's answers, in which a key may be missing or null.
#pragma once

#include <vector>

#include "lib/protocol/json.h"

namespace agentuser::cli::views {

/// Null if there is none.
const Json& member_of(const Json& object, std::string_view key);
/// A string as it is, and any other value as JSON. Empty if there is none. Not escaped.
std::string text_at(const Json& object, const std::string& key);
/// Empty if there is none.
std::vector<std::string> strings_at(const Json& object, const std::string& key);

}  // namespace agentuser::cli::views
