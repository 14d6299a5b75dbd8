// What a request to a key's loopback port becomes on its way to the provider.
#pragma once

#include "gateway/http_request.h"
#include "lib/protocol/gateway.h"

namespace agentuser::gateway::keys {

/// The head to send, with the key in it. No value for a request that could name another host or
/// have the provider repeat its head.
std::optional<RequestHead> with_key(RequestHead head, const GatewayKey& key);

/// A whole response from the gateway itself, with the JSON error that providers' clients display.
std::string error_response(const std::string& status, const std::string& cause);

}  // namespace agentuser::gateway::keys
