// Canonical values as the typed ones of Settings and Ceiling.
#pragma once

#include <chrono>

#include "lib/protocol/json.h"
#include "lib/protocol/modes.h"

namespace agentuser::settings {

/// Each is empty for "unlimited" or "never".
std::optional<std::uint64_t> bytes_of(const Json& canonical);
std::optional<std::uint64_t> percent_of(const Json& canonical);
std::optional<std::uint64_t> rate_of(const Json& canonical);
std::optional<TokenBudget> budget_of(const Json& canonical);
std::optional<std::uint64_t> count_of(const Json& canonical);
std::optional<std::chrono::seconds> duration_of(const Json& canonical);
NetworkMode network_mode_of(const Json& canonical);
RootLevel root_level_of(const Json& canonical);

Json limits_to_json(const Limits& limits);
/// Where the table has no "required", each limit that it gives a value is required.
Limits limits_from_json(const Json& table);

}  // namespace agentuser::settings
