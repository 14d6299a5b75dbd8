// The daemon's side of a gateway: its unit, and the requests that it answers.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "network/gateway_config.h"
#include "units/properties.h"

namespace agentuser {

/// Names in the gateway's runtime directory and on its control socket.
inline constexpr char kGatewayControlName[] = "control";
inline constexpr char kReloadRequest[] = "reload";
inline constexpr char kPortsRequest[] = "ports";
/// The first word of a reply that is not an error.
inline constexpr char kControlSuccess[] = "ok";

struct PublishedPort {
  std::uint16_t inside = 0;
  std::uint16_t outside = 0;
};

/// The unit counts as started once the gateway listens inside the sandbox.
UnitProperties gateway_unit(const std::string& gateway_directory, const GatewayConfig& config);

/// Returns once the configuration that was last written acts and newly denied connections are
/// closed. A gateway that is down reads it when it starts. Throws if the gateway does not answer.
void reload_gateway(uid_t agent);

/// Empty if the gateway is down or does not answer within a second.
std::vector<PublishedPort> published_ports(uid_t agent);

}  // namespace agentuser
