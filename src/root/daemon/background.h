#pragma once

#include <thread>
#include <utility>

#include "lib/base/error.h"

namespace agentuser::root::daemon {

/// For work that nobody waits for. Its failure goes to the daemon's log.
inline void in_background(std::function<void()> work) {
  run_and_log([&] { std::thread(run_and_log, std::move(work)).detach(); });
}

}  // namespace agentuser::root::daemon
