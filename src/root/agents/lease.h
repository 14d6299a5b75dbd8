#pragma once

#include <cstdint>

#include "lib/base/fd.h"

namespace agentuser::root::agents {

/// The process that an agent lives for, as `run --rm` asks. It names one process of one boot.
struct Lease {
  pid_t pid = 0;
  std::string birth;

  static Lease of(pid_t pid);
  static std::uint64_t ticks_since_boot();
  /// When the process began, in those ticks. Zero if it had ended.
  [[nodiscard]] std::uint64_t start_ticks() const;
  /// Readable once the process has ended. Empty if it has ended already.
  [[nodiscard]] Fd open() const;
};

}  // namespace agentuser::root::agents
