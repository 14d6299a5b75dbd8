// What the daemon tells an agent's gateway.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace agentuser {

/// Keys are served on the sandbox's 127.0.0.1, from this port up; there is room for 20.
inline constexpr std::uint16_t kFirstKeyPort = 1001;

struct GatewayKey {
  std::uint16_t port = 0;
  /// "https://host" or "https://host:port".
  std::string upstream;
  std::string header;
  std::string header_prefix;
  std::string secret;

  bool operator==(const GatewayKey&) const = default;
};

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

  bool operator==(const GatewayConfig&) const = default;
};

/// The file holds keys and any uid may read it, so the directory's parent must be root's alone.
void write_gateway_config(const std::string& gateway_directory, const GatewayConfig& config);
GatewayConfig read_gateway_config(const std::string& gateway_directory);

struct ServerUrl {
  std::string host;
  std::uint16_t port = 0;
};

/// Reads a key's upstream or the proxy. Throws unless it has this scheme.
ServerUrl parse_server_url(const std::string& url, const std::string& scheme);

}  // namespace agentuser
