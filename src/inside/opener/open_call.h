// One openat2 call of another process. Both functions throw a SystemError with the number that the
// caller is to get. That is ENOSYS where the result could differ from the kernel's, so that the
// caller uses openat instead.
#pragma once

#include <linux/openat2.h>
#include <linux/seccomp.h>

#include <string>

#include "lib/base/fd.h"

namespace agentuser::inside::opener {

/// A copy of the arguments, which the caller can no longer change.
struct OpenCall {
  /// Where the path starts. Empty if the path is absolute and starts at the root.
  Fd directory;
  std::string path;
  open_how how{};
  mode_t umask = 0;
};

OpenCall read_call(const seccomp_notif& notice);

/// Sets the umask of the calling thread. It waits for no other process.
Fd perform(const OpenCall& call);

}  // namespace agentuser::inside::opener
