#pragma once

#include <cstdio>
#include <functional>
#include <thread>

#include "base/error.h"

namespace agentuser {

/// For work that nobody waits for: its failure goes to the daemon's log.
inline void log_failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", describe(error).c_str());
  }
}

inline void in_background(std::function<void()> work) {
  log_failure_of([&] { std::thread(log_failure_of, std::move(work)).detach(); });
}

}  // namespace agentuser
