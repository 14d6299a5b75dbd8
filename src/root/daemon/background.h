// Work that nobody waits for. Its failure goes to the daemon's log.
#pragma once

#include <thread>
#include <utility>

#include "lib/base/error.h"

namespace agentuser::root::daemon {

inline void log_failure_of(const std::function<void()>& work) { exit_status_of(work); }

inline void in_background(std::function<void()> work) {
  log_failure_of([&] { std::thread(log_failure_of, std::move(work)).detach(); });
}

}  // namespace agentuser::root::daemon
