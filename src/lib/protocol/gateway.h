// What the daemon and an agent's gateway say to each other. A gateway runs on through an upgrade,
// so none of this can change without the old form being understood.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

/// The sandbox's connections arrive here, on its 127.0.0.1 and ::1. It is below 1024, where
/// development servers do not listen.
inline constexpr std::uint16_t kRedirectPort = 1021;
/// A program that finds nothing on a port of the sandbox's loopback sends that port's two bytes
/// here, by UDP.
inline constexpr std::uint16_t kRefusalsPort = 1021;
inline constexpr char kSandboxResolver[] = "127.0.0.53";
/// Keys are served on the sandbox's 127.0.0.1, from this port up; there is room for 20.
inline constexpr std::uint16_t kFirstKeyPort = 1001;
/// So are tokens with a host of the owner's choice: first the agent's own, and then as many of
/// those for all agents. Each also has the abstract Unix socket "agentuser-PORT".
inline constexpr std::uint16_t kFirstTokenPort = 801;
inline constexpr std::uint16_t kMaxTokens = 16;

/// What a key is used for. Each is a shell pattern for a request's path.
struct KeyPaths {
  /// A POST to one of these spends tokens.
  std::vector<std::string> model;
  /// These spend none.
  std::vector<std::string> free;
  /// It is a group's key: it is added to no other request, and trusts no authority of the owner's.
  bool is_strict = false;

  bool operator==(const KeyPaths&) const = default;
  AGENTUSER_FIELDS(model, free, is_strict)
};

/// How the gateway adds one provider's key to a request.
struct KeyRoute {
  std::string variable;
  std::string base_url_variable;
  /// What follows the gateway's address in the base URL, such as "/v1".
  std::string base_url_path;
  /// Scheme and host.
  std::string upstream;
  std::string header;
  std::string header_prefix;
  /// Zero for a preset's key, whose port follows from its place among the presets'.
  std::uint16_t port = 0;
  /// In a preset, these follow `base_url_path`.
  KeyPaths paths;

  bool operator==(const KeyRoute&) const = default;
  AGENTUSER_FIELDS(variable, base_url_variable, base_url_path, upstream, header, header_prefix,
                   port, paths)
};

/// What the sandbox sees in place of a key.
inline constexpr char kKeyPlaceholder[] = "agentuser-placeholder-the-gateway-adds-the-key";

struct GatewayKey {
  std::uint16_t port = 0;
  /// Such as "https://host" or "http://host:port".
  std::string upstream;
  std::string header;
  std::string header_prefix;
  std::string secret;
  std::optional<KeyPaths> paths;

  bool operator==(const GatewayKey&) const = default;
  AGENTUSER_FIELDS(port, upstream, header, header_prefix, secret, paths)
};

/// In the gateway's directory, with plain strings. It holds keys and any uid may read it, so that
/// directory's parent must be root's alone.
inline constexpr char kGatewayConfigName[] = "config.json";

struct GatewayConfig {
  uid_t agent = static_cast<uid_t>(-1);
  uid_t owner = static_cast<uid_t>(-1);
  /// False in `internet` mode.
  bool allowlist = true;
  /// With `allowlist`: another public host waits for the owner's answer.
  bool ask = false;
  std::vector<std::string> allow;
  /// Unlike `allow`, these never open a local address.
  std::vector<std::string> preset_hosts;
  /// The owner's and the policy's.
  std::vector<std::string> deny;
  /// The policy's bound on local addresses, if it has one.
  std::optional<std::vector<std::string>> local_allow;
  /// Outside and inside ports. Absent means every port that listens; empty means none.
  std::optional<std::vector<std::pair<std::uint16_t, std::uint16_t>>> publish;
  std::vector<std::uint16_t> reserved_ports;
  std::vector<GatewayKey> keys;
  /// "http://host:port".
  std::optional<std::string> upstream_proxy;
  /// PEM certificates that a key's provider is checked against, besides the workstation's.
  std::optional<std::string> authorities;
  /// The first and the last port that may be published on, if the policy says.
  std::optional<std::pair<std::uint16_t, std::uint16_t>> port_range;

  bool operator==(const GatewayConfig&) const = default;
  AGENTUSER_FIELDS(agent, owner, allowlist, ask, allow, preset_hosts, deny, local_allow, publish,
                   reserved_ports, keys, upstream_proxy, authorities, port_range)
};

/// The socket in the gateway's runtime directory, and the requests on it.
inline constexpr char kGatewayControlName[] = "control";
inline constexpr char kReloadRequest[] = "reload";
/// The reply has an inside and an outside port for each.
inline constexpr char kPortsRequest[] = "ports";
/// The reply has a host, a port, a count, and the bytes sent and received, for each destination.
inline constexpr char kConnectionsRequest[] = "connections";
/// The reply has an id, a host and a port for each.
inline constexpr char kQuestionsRequest[] = "questions";
/// These two are followed by a question's id.
inline constexpr char kGrantRequest[] = "grant";
inline constexpr char kRefuseRequest[] = "refuse";
/// The first word of a reply that is not an error.
inline constexpr char kControlSuccess[] = "ok";

}  // namespace agentuser::inline protocol
