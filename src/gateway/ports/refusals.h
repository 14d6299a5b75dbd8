// Logs a denial when a program inside finds nothing on a port of its loopback while the workstation
// has a server there. The agent learns nothing from this, since it cannot read the log.
#pragma once

#include <boost/asio/ip/udp.hpp>

#include "gateway/ports/publisher.h"
#include "gateway/rule_enforcer.h"

namespace agentuser::gateway::ports {

class Refusals {
 public:
  Refusals(const Executor& executor, const SocketMaker& inside, RuleEnforcer& enforcer,
           Publisher& publisher, EventLog& log);

 private:
  Task<> receive_reports();
  void consider(std::uint16_t port);

  RuleEnforcer& enforcer_;
  Publisher& publisher_;
  EventLog& log_;
  SocketTable workstation_sockets_;
  asio::ip::udp::socket reports_;
  /// The ports that have been looked for in the present second.
  std::set<std::uint16_t> considered_;
  Clock::time_point second_began_;
};

}  // namespace agentuser::gateway::ports
