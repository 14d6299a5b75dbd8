// Relays one outward connection whose address has been allowed, and judges each host that the
// client names on it.
#pragma once

#include "gateway/dialer.h"

namespace agentuser::gateway::tcp {

struct Route {
  /// The address that the client asked for, then the other addresses of the same name to fall back
  /// on.
  std::vector<net::IpAddress> addresses;
  /// The names that resolved to that first address for the sandbox.
  std::vector<std::string> names;
};

/// No byte that names a host reaches the server before that host has been judged.
Task<> relay_checking_hosts(std::shared_ptr<Connection> connection, Route route,
                            RuleEnforcer& enforcer, Dialer& dialer);

}  // namespace agentuser::gateway::tcp
