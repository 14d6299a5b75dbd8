// The seccomp filter that every process in a sandbox carries.
#pragma once

#include <string>

#include "lib/protocol/modes.h"

namespace agentuser::root::sandbox {

struct FilterChoices {
  bool user_namespaces = false;
  /// On a mapped mount, a setuid or setgid file would carry the owner's ids on the host.
  bool mapped = false;
  RootLevel root = RootLevel::kNone;
};

/// A classic BPF program, as the bytes of its instructions.
std::string compile_filter(FilterChoices choices);

}  // namespace agentuser::root::sandbox
