// The workstation's place in the network, which changes as it moves or joins a VPN.
#pragma once

#include <sys/socket.h>

#include "lib/net/address.h"

namespace agentuser::net {

/// Empty for a null pointer or another family.
std::optional<IpAddress> address_of(const sockaddr* address);

/// The workstation's own addresses, and the subnets that it is attached to.
IpRanges attached_ranges();
/// The name servers of /etc/resolv.conf.
IpRanges resolver_addresses();
/// Asks NSS, and blocks. Empty if the lookup fails.
IpRanges addresses_of_host(const std::string& host);

}  // namespace agentuser::net
