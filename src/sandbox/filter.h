// The seccomp filter that every process in a sandbox carries.
#pragma once

#include <string>

namespace agentuser {

struct FilterChoices {
  bool user_namespaces = false;
  /// On a mapped mount, a setgid file would be setgid to the owner's group on the host.
  bool setgid_bits = true;
};

/// A classic BPF program, as the bytes of its instructions.
std::string compile_filter(FilterChoices choices);

}  // namespace agentuser
