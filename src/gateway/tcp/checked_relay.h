// The life of one outward connection after its address has been allowed.
#pragma once

#include "gateway/dialer.h"

namespace agentuser::gateway::tcp {

struct Route {
  /// The one that the client asked for, then the others of the same name to fall back on.
  std::vector<net::IpAddress> addresses;
  /// The names that the sandbox looked up to that first address.
  std::vector<std::string> names;
};

/// No byte that names a host reaches the server before that host has been judged.
Task<> relay_checking_hosts(std::shared_ptr<Connection> connection, Route route,
                            RuleEnforcer& enforcer, Dialer& dialer);

}  // namespace agentuser::gateway::tcp
