#pragma once

#include "gateway/keys/request.h"
#include "gateway/link.h"

namespace agentuser::gateway::keys {

/// From now on, providers are also checked against these PEM certificates, and no earlier ones.
void trust_authorities(const std::string& certificates);

/// Speaks TLS to the provider on the link's server side and streams both ways, starting with
/// `opening` and going on with what `adder` passes. Throws an Error, with nothing sent, unless the
/// certificate for `host` is trusted, by the workstation or, if it `trusts_owner`, by those
/// authorities.
Task<> stream_to_provider(std::shared_ptr<Link> link, std::string host, bool trusts_owner,
                          std::string opening, KeyAdder adder);

}  // namespace agentuser::gateway::keys
