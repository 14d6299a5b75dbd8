// The lists for IPAddressDeny. Any IPAddressAllow would beat every denial, so what is allowed is
// subtracted instead. Both lists go stale when a NetworkWatch reports a change.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "network/gateway_config.h"
#include "units/properties.h"

namespace agentuser {

/// For the gateway's unit: what it has no reason to reach.
AddressRanges gateway_denied_ranges(const GatewayConfig& config);

/// For the agent's slice in `host` mode: local addresses other than loopback, the resolvers and
/// those allowed, and then the denied ones. The filter knows no ports, so a rule's port is ignored.
/// `local_allow` is the policy's, which settings alone cannot hold to an attached public subnet.
AddressRanges host_mode_denied_ranges(
    const std::vector<std::string>& allow, const std::vector<std::string>& deny,
    const std::optional<std::vector<std::string>>& local_allow = std::nullopt);

}  // namespace agentuser
