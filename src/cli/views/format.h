// Lays out text for people. The format_ functions escape whatever they are given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/protocol/json.h"

namespace agentuser::cli::views {

using TableRow = std::vector<std::string>;

/// Sets the columns two spaces apart, each as wide as its widest cell.
std::string format_table(const std::vector<TableRow>& rows, std::string_view indent = {});
/// Returns text such as "a, b, c and 7 more".
std::string format_some(const std::vector<std::string>& items, std::size_t most);
/// Returns one line for each sentence, as "LABEL: sentence".
std::string format_remarks(std::string_view label, const std::vector<std::string>& sentences);
/// Returns text such as "45s", "3m 20s", "2h 5m" or "30d".
std::string format_duration(std::int64_t seconds);

std::optional<std::time_t> parse_rfc3339(const std::string& text);
/// Returns text such as "2026-03-01 14:05:09", in the local zone. Text that is not a time is only
/// escaped.
std::string format_local_time(const std::string& rfc3339);
/// Returns text such as "5m ago" or "in 29d".
std::string format_relative_time(const std::string& rfc3339, std::time_t now);

/// Returns whether `fd` is a terminal that can move its cursor and show colours.
bool understands_escapes(int fd);
/// Writes to stdout, or throws.
void print_result(std::string_view text);
/// Prints the result of a command with `--json`.
void print_json(const Json& result);
/// Writes to stderr.
void print_remark(std::string_view text);

}  // namespace agentuser::cli::views
