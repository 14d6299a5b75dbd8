// The sandbox's name server.
#pragma once

#include <boost/asio/ip/udp.hpp>

#include "gateway/address_book.h"
#include "gateway/dns/message.h"
#include "gateway/listener.h"
#include "gateway/questions.h"
#include "gateway/resolver.h"

namespace agentuser::gateway::dns {

class DnsServer {
 public:
  DnsServer(const Executor& executor, const SocketMaker& inside, const RuleEnforcer& enforcer,
            Questions& questions, Resolver& resolver, AddressBook& book, EventLog& log);

  /// Behind a proxy, a name that the workstation cannot look up gets a stand-in address.
  void set_proxied(bool proxied) { proxied_ = proxied; }

 private:
  Task<> receive_datagrams();
  Task<> serve_datagram(DnsQuery query, asio::ip::udp::endpoint client, Quota::Slot slot);
  Task<> serve_stream(Socket client, Quota::Slot slot);
  Task<std::string> answer(DnsQuery query, std::size_t limit);
  void log_denial(const DnsQuery& query, const Verdict& verdict);

  const RuleEnforcer& enforcer_;
  Questions& questions_;
  Resolver& resolver_;
  AddressBook& book_;
  EventLog& log_;
  bool proxied_ = false;
  Quota queries_{kMaxWaitingQueries};
  Quota streams_{kMaxDnsConnections};
  DnsQuery last_denied_;
  asio::ip::udp::socket datagrams_;
  Listener listener_;
};

}  // namespace agentuser::gateway::dns
