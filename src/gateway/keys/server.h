// Takes plain HTTP on the sandbox's loopback, and sends it on to one provider over verified TLS
// with that provider's key. Responses pass unchanged, so a redirect is never followed with the key.
#pragma once

#include "gateway/dialer.h"
#include "gateway/keys/request.h"
#include "gateway/listener.h"

namespace agentuser::gateway::keys {

class KeyServer {
 public:
  KeyServer(Executor executor, SocketMaker inside, RuleEnforcer& enforcer, Dialer& dialer,
            Resolver& resolver, EventLog& log, Counts& counts);

  void configure(const std::vector<GatewayKey>& keys, const std::string& authorities);
  /// For a gateway that is about to end.
  void count_unfinished();

 private:
  [[nodiscard]] std::optional<Budget> budget() const;
  void accept(Socket client, std::uint16_t port, bool checks_host);
  Task<> serve(std::shared_ptr<Connection> connection, std::uint16_t port, bool checks_host);
  Task<> connect(Connection& connection, Destination provider);

  Executor executor_;
  SocketMaker inside_;
  RuleEnforcer& enforcer_;
  Dialer& dialer_;
  Resolver& resolver_;
  EventLog& log_;
  Counts& counts_;
  std::vector<std::weak_ptr<TokenCounter>> counters_;
  Quota connections_{kMaxKeyConnections};
  std::map<std::uint16_t, GatewayKey> keys_;
  std::map<std::uint16_t, Listener> listeners_;
  std::map<std::uint16_t, Listener> unix_listeners_;
  std::vector<std::pair<std::uint16_t, std::weak_ptr<Connection>>> open_;
};

}  // namespace agentuser::gateway::keys
