// Running a command under strace, and reading the result. The sandbox writes it, so it may be
// anything.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace agentuser::cli::learn {

inline constexpr std::size_t kMaxTraceBytes = 32U << 20U;
inline constexpr std::size_t kMaxMissedPaths = 50000;

/// Two commands for the sandbox.
struct TraceCommands {
  /// Behaves as the given command does, exit status included.
  std::vector<std::string> run;
  /// Afterwards, prints at most kMaxTraceBytes of the trace and removes it.
  std::vector<std::string> fetch;
};

/// Throws if strace is not installed.
TraceCommands trace_commands(const std::vector<std::string>& command);

struct Trace {
  /// What was to be read or run, and did not exist. Absolute, but not normal.
  std::set<std::string> missed;
  /// A limit was reached.
  bool is_cut_short = false;
};

/// Skips what it does not understand. `directory` is where the command started.
Trace parse_trace(std::string_view text, const std::string& directory);

}  // namespace agentuser::cli::learn
