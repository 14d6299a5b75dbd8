// Runs a command under strace, and parses the trace. The trace is written in the sandbox, so it is
// untrusted.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace agentuser::cli::learn {

inline constexpr std::size_t kMaxTraceBytes = 32U << 20U;
inline constexpr std::size_t kMaxMissedPaths = 50000;

/// Both commands are to be run in the sandbox, in this order.
struct TraceCommands {
  /// Behaves as the given command does, exit status included.
  std::vector<std::string> run;
  /// Afterwards, prints at most kMaxTraceBytes of the trace and removes it.
  std::vector<std::string> fetch;
};

/// Throws if strace is not installed.
TraceCommands trace_commands(const std::vector<std::string>& command);

struct Trace {
  /// The command tried to read or run these paths, and they did not exist. They are absolute, but
  /// may contain "..".
  std::set<std::string> missed;
  /// The trace was longer than a limit, so only its start was read.
  bool is_cut_short = false;
};

/// Skips what it does not understand. `directory` is where the command started.
Trace parse_trace(std::string_view text, const std::string& directory);

}  // namespace agentuser::cli::learn
