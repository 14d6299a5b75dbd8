// Named places at which a test can crash a program, so that a failure can be replayed.
#pragma once

#include <unistd.h>

#include <csignal>
#include <string>

namespace agentuser::inline base {

/// Kills this process if the file /run/agentuser/failpoint-NAME exists, and removes the file. Only
/// root can make one.
inline void failpoint(const std::string& name) {
  if (::unlink(("/run/agentuser/failpoint-" + name).c_str()) == 0) ::kill(::getpid(), SIGKILL);
}

/// The same for an owner's program, with the file /run/agentuser/owners-failpoints/NAME. Only root
/// can make that directory, and give it to the owner.
inline void owners_failpoint(const std::string& name) {
  if (::unlink(("/run/agentuser/owners-failpoints/" + name).c_str()) == 0)
    ::kill(::getpid(), SIGKILL);
}

}  // namespace agentuser::inline base
