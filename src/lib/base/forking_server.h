// A service that gives each connection a process of its own, so that no request can affect another.
#pragma once

#include <functional>

#include "lib/base/fd.h"

namespace agentuser::inline base {

/// Serves the one listening socket that systemd passed, for ever. `serve` runs in a new process for
/// each connection of root's, and that process ends when `serve` returns.
[[noreturn]] void serve_in_child_processes(const std::function<void(Fd connection)>& serve);

}  // namespace agentuser::inline base
