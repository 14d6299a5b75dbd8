// A sandbox's own network: one loopback interface, on which every outward TCP connection arrives at
// the gateway's listener.
#pragma once

#include <cstdint>
#include <string>

namespace agentuser::root::init {

/// Call as root in a new network namespace. The result is the same for every mode but `host`, so
/// modes switch live; without a gateway, connections and lookups fail at once.
void set_up_sandbox_network();

}  // namespace agentuser::root::init
