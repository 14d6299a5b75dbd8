// Listening sockets, on the workstation or inside the sandbox.
#pragma once

#include <list>

#include "gateway/loop.h"
#include "lib/base/fd.h"

namespace agentuser::gateway {

/// socket(2) in some network namespace: takes the domain, type and protocol, and throws.
using SocketMaker = std::function<Fd(int, int, int)>;

Fd make_workstation_socket(int domain, int type, int protocol);
/// Asks the sandbox's init, through the socket in `gateway_directory`.
SocketMaker sandbox_socket_maker(const std::string& gateway_directory);

net::IpAddress loopback_v4();
net::IpAddress loopback_v6();

/// Throws SystemError.
Fd bound_socket(const SocketMaker& make, int type, const net::IpAddress& address,
                std::uint16_t port);

/// Accepts TCP connections on one port until it is destroyed.
class Listener {
 public:
  using Handler = std::function<void(Socket)>;

  /// Listens on one address. Throws SystemError.
  Listener(const Executor& executor, const SocketMaker& make, const net::IpAddress& address,
           std::uint16_t port, const Handler& handler);
  /// Listens on both loopback addresses or on neither, so that "localhost" cannot lead to another
  /// program. Port 0 picks a free port.
  Listener(const Executor& executor, const SocketMaker& make, std::uint16_t port,
           const Handler& handler);
  /// Listens on an abstract Unix socket. Its clients are handled as streams like any other.
  Listener(const Executor& executor, const SocketMaker& make, const std::string& name,
           const Handler& handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] std::uint16_t port() const { return acceptors_.front()->local_endpoint().port(); }

 private:
  using Acceptor = std::shared_ptr<asio::ip::tcp::acceptor>;

  static Task<> accept_all(Acceptor acceptor, Handler handler);
  void add(const Executor& executor, const SocketMaker& make, const net::IpAddress& address,
           std::uint16_t port);

  std::list<Acceptor> acceptors_;
};

}  // namespace agentuser::gateway
