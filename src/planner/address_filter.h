// The lists for IPAddressDeny. Any IPAddressAllow would beat every denial, so what is allowed is
// subtracted instead. Both lists go stale when the workstation's addresses or resolvers change.
#pragma once

#include "lib/protocol/gateway.h"

namespace agentuser::planner {

/// For the gateway's unit: what it has no reason to reach.
std::vector<std::string> gateway_denied_ranges(const GatewayConfig& config);

/// For the agent's slice in `host` mode: local addresses other than loopback, the resolvers and
/// those allowed, and then the denied ones. The filter knows no ports, so a rule's port is ignored.
/// `local_allow` is the policy's, which settings alone cannot hold to an attached public subnet.
std::vector<std::string> host_mode_denied_ranges(
    const std::vector<std::string>& allow, const std::vector<std::string>& deny,
    const std::optional<std::vector<std::string>>& local_allow = std::nullopt);

}  // namespace agentuser::planner
