// Running a program for its output, within a time limit.
#pragma once

#include "lib/base/process.h"

namespace agentuser::inline base {

struct Output {
  int status = 0;
  std::string out;
  std::string err;
};

/// This process's variables, as a Command takes them.
std::vector<std::string> own_environment();

/// Runs to the end with `input` as stdin. Throws if it outlasts `timeout` or writes over 16 MiB, or
/// if the other end of the socket `caller` is closed first.
Output run(Command command, std::string_view input = {},
           std::optional<std::chrono::milliseconds> timeout = std::nullopt, int caller = -1);

}  // namespace agentuser::inline base
