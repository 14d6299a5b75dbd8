// Sizes, shares of a processor, counts and durations, as people write them. The parsers throw
// Error (kInvalid); what a formatter writes parses back to the same number.
#pragma once

#include <chrono>
#include <cstdint>

#include "lib/base/error.h"
#include "lib/protocol/modes.h"

namespace agentuser::settings {

/// "8G", "8GiB", "8 GB", "1.5g". Every unit is a power of 1024, as in systemd.
std::uint64_t parse_size(std::string_view text);
std::string format_size(std::uint64_t bytes);

/// "400%" or "4 cores", as a percentage of one core.
std::uint64_t parse_cpu(std::string_view text);
std::string format_cpu(std::uint64_t percent);

/// "100M/s", "100 MB/s", "100MBps", or a plain size. In bytes a second.
std::uint64_t parse_rate(std::string_view text);
std::string format_rate(std::uint64_t bytes);

/// "5M/day", "500k per week", "1.5 billion / month". Here the units are powers of 1000.
TokenBudget parse_budget(std::string_view text);
std::string format_budget(const TokenBudget& budget);

std::uint64_t parse_count(std::string_view text);

/// "30d", "2w", "12 hours", "1d 12h".
std::chrono::seconds parse_duration(std::string_view text);
std::string format_duration(std::chrono::seconds duration);
/// For a duration whose unit is a lone letter m.
Error minutes_or_months(std::string_view text);

/// Someone's text for a message: in quotes, and cut short if it is long.
std::string quote_input(std::string_view text);
/// An Error of kind kInvalid.
Error invalid_input(const std::string& cause, std::string next_step = {});

}  // namespace agentuser::settings
