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
inline constexpr char kQuestionsRequest[] = "questions";
/// These two are followed by a question's id.
inline constexpr char kGrantRequest[] = "grant";
inline constexpr char kRefuseRequest[] = "refuse";
/// The first word of a reply that is not an error.
inline constexpr char kControlSuccess[] = "ok";

struct PublishedPort {
  std::uint16_t inside = 0;
  std::uint16_t outside = 0;
};

/// In `ask` mode, the connections to one host and port that wait for the owner.
struct Question {
  std::uint64_t id = 0;
  std::string host;
  std::uint16_t port = 0;
  /// The `allow` rule that would admit them always.
  std::string rule;
};

/// The unit counts as started once the gateway listens inside the sandbox.
UnitProperties gateway_unit(const std::string& gateway_directory, const GatewayConfig& config);

/// Returns once the configuration that was last written acts and newly denied connections are
/// closed. A gateway that is down reads it when it starts. Throws if the gateway does not answer.
void reload_gateway(uid_t agent);

/// Empty if the gateway is down or does not answer within a second.
std::vector<PublishedPort> published_ports(uid_t agent);

/// The oldest first; empty if the gateway is down or does not answer within a second. Each call
/// also means that somebody is watching for the next three seconds, even to a gateway that has yet
/// to start.
std::vector<Question> waiting_connections(uid_t agent);
/// Acts on the connections that wait now, and on no later one. A question that has ended is no
/// error.
void answer_connection(uid_t agent, std::uint64_t id, bool allow);

}  // namespace agentuser
