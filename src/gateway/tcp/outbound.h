// Accepts the sandbox's outward TCP connections, judges their destinations and hands them to the
// relay.
#pragma once

#include "gateway/address_book.h"
#include "gateway/dialer.h"
#include "gateway/listener.h"
#include "gateway/questions.h"

namespace agentuser::gateway::tcp {

class Outbound {
 public:
  Outbound(Executor executor, SocketMaker inside, RuleEnforcer& enforcer, Questions& questions,
           Dialer& dialer, AddressBook& book, EventLog& log);

  /// Listens inside for each of the workstation's loopback ports that the rules now allow.
  void update_localhost_ports();

 private:
  Listener::Handler handler();
  void accept(Socket client);
  Task<> serve(std::shared_ptr<Connection> connection, Destination to, net::IpAddress address);
  Destination destination_at(const net::IpAddress& address, std::uint16_t port);

  Executor executor_;
  SocketMaker inside_;
  RuleEnforcer& enforcer_;
  Questions& questions_;
  Dialer& dialer_;
  AddressBook& book_;
  EventLog& log_;
  Quota connections_{kMaxConnections};
  Listener redirected_;
  std::map<std::uint16_t, Listener> localhost_;
};

}  // namespace agentuser::gateway::tcp
