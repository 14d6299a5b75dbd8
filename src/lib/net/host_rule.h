// One entry of `allow` or `deny`.
#pragma once

#include "lib/net/address.h"

namespace agentuser::net {

/// A name, "*." and a name, an address or a range, each with an optional ":PORT" or ":*".
class HostRule {
 public:
  /// Also takes capitals, a URL and git's "user@host:path". Throws an Error that shows the forms.
  static HostRule parse(std::string_view text);

  /// The canonical text, which parses to the same rule.
  [[nodiscard]] std::string str() const;
  /// A name or a wildcard, which only the gateway can enforce.
  [[nodiscard]] bool is_name() const { return !range_; }
  /// The workstation's loopback, written "localhost", "127.0.0.1" or "::1". It is not a name.
  [[nodiscard]] bool is_localhost() const;
  [[nodiscard]] const std::optional<IpRange>& range() const { return range_; }
  [[nodiscard]] std::optional<std::uint16_t> port() const { return port_; }

  /// Whether every address of the rule is local on any machine.
  [[nodiscard]] bool is_local() const;
  /// Whether it holds both local and other addresses, as 0.0.0.0/0 does. It then opens no local
  /// one.
  [[nodiscard]] bool is_broad() const;
  /// Whether it is an address, or a range that lies within the local ones. `attached` is the
  /// workstation's own addresses and subnets.
  [[nodiscard]] bool may_open_local(const IpRanges& attached) const;
  /// False for a local rule that does not lie within a policy's `local_allow` ranges.
  [[nodiscard]] bool is_permitted_by(const std::vector<std::string>& local_allow) const;

  /// `name` is canonical. A wildcard matches at any depth, but not the bare domain.
  [[nodiscard]] bool matches(std::string_view name) const;
  [[nodiscard]] bool matches(const IpAddress& address) const;
  /// Without a port, a name or localhost is allowed on 80 and 443, and an address on every port.
  [[nodiscard]] bool allows_port(std::uint16_t port) const;
  /// Without a port, every port is denied.
  [[nodiscard]] bool denies_port(std::uint16_t port) const { return !port_ || *port_ == port; }

  bool operator==(const HostRule&) const = default;

 private:
  HostRule() = default;

  /// Begins with a dot in a wildcard.
  std::string name_;
  std::optional<IpRange> range_;
  std::optional<std::uint16_t> port_;
  bool every_port_ = false;
};

std::vector<HostRule> parse_rules(const std::vector<std::string>& texts);

/// The `allow` rule for a canonical name or an address on one port: a name stands alone for 80 and
/// 443.
std::string rule_for(const std::string& host, std::uint16_t port);

/// In lower case and without a final dot. Empty if it is not a host name.
std::optional<std::string> canonical_host_name(std::string_view text);

struct Authority {
  /// Without brackets.
  std::string_view host;
  std::optional<std::string_view> port;
};

/// Splits "host", "host:port", "[v6]:port" or a bare IPv6 address, checking only the brackets.
std::optional<Authority> split_authority(std::string_view text);

struct ServerUrl {
  std::string host;
  std::uint16_t port = 0;
};

/// Reads a key's upstream or the proxy. Throws unless it has this scheme.
ServerUrl parse_server_url(const std::string& url, const std::string& scheme);
/// As parse_server_url(), for either http or https.
ServerUrl parse_web_server(const std::string& url);

struct BaseUrl {
  /// The scheme, the host and any port.
  std::string origin;
  /// With no slash at its end.
  std::string path;
};

/// Empty unless it is an http or https address with no user, query or unusual letter.
std::optional<BaseUrl> parse_base_url(std::string_view url);

}  // namespace agentuser::net
