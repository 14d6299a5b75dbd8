#pragma once

#include "gateway/link.h"

namespace agentuser::gateway::keys {

/// Speaks TLS to the provider on the link's server side and streams both ways, starting with
/// `opening`. Throws an Error, with nothing sent, unless the workstation trusts the certificate for
/// `host`.
Task<> stream_to_provider(std::shared_ptr<Link> link, std::string host, std::string opening);

}  // namespace agentuser::gateway::keys
