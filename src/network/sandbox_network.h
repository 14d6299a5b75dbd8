// A sandbox's own network: one loopback interface, on which every outward TCP connection arrives at
// the gateway's listener.
#pragma once

#include <cstdint>
#include <string>

namespace agentuser {

/// On the sandbox's 127.0.0.1 and ::1. Below 1024, where development servers do not listen.
inline constexpr std::uint16_t kRedirectPort = 1021;
inline constexpr char kSandboxResolver[] = "127.0.0.53";

/// Call as root in a new network namespace. The result is the same for every mode but `host`, so
/// modes switch live; without a gateway, connections and lookups fail at once.
void set_up_sandbox_network();

/// /etc/resolv.conf inside such a sandbox.
inline std::string sandbox_resolv_conf() {
  return std::string("nameserver ") + kSandboxResolver + "\noptions attempts:3\n";
}

}  // namespace agentuser
