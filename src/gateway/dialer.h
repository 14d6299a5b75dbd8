// The gateway's own connections: straight to a checked address, or through the upstream proxy.
#pragma once

#include "gateway/http_request.h"
#include "gateway/resolver.h"
#include "gateway/rule_enforcer.h"

namespace agentuser::gateway {

/// A failure to connect is thrown as an Error whose cause suits the log.
class Dialer {
 public:
  Dialer(RuleEnforcer& enforcer, Resolver& resolver) : enforcer_(enforcer), resolver_(resolver) {}

  void set_proxy(const std::optional<std::string>& url);
  [[nodiscard]] bool has_proxy() const { return proxy_.has_value(); }
  /// True if a proxy is set, except for a local address, which is dialled directly.
  bool goes_through_proxy(const Destination& to);

  /// Looks up the connection's name. The first allowed address becomes its destination. If the name
  /// has addresses and none is allowed, the connection is denied.
  Task<std::vector<net::IpAddress>> look_up(Connection& connection);
  /// Tries those of the addresses that the rules allow for the connection's name and port, in
  /// order and overlapping, and attaches the first that answers.
  Task<> connect(Connection& connection, std::vector<net::IpAddress> addresses);
  /// Connects to the proxy itself, for requests that `address_to_proxy` has rewritten.
  Task<> connect_proxy(Connection& connection);
  /// Opens a CONNECT tunnel through the proxy to `host`, on the connection's port.
  Task<> connect_tunnel(Connection& connection, std::string host);

 private:
  RuleEnforcer& enforcer_;
  Resolver& resolver_;
  std::optional<net::ServerUrl> proxy_;
};

/// Turns a plain HTTP request into one that asks the proxy to fetch it from `host`.
void address_to_proxy(RequestHead& head, const std::string& host);

}  // namespace agentuser::gateway
