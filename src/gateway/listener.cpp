#include "gateway/listener.h"

#include <boost/asio/local/stream_protocol.hpp>
#include <cstdio>
#include <thread>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/runtime_files.h"
#include "lib/protocol/socket_source.h"

namespace agentuser::gateway {
namespace {

constexpr std::chrono::milliseconds kAcceptRetryPause{100};

/// The gateway starts beside the sandbox's init, which may not be listening yet. systemd ends a
/// start that takes too long.
Fd connect_to_init(const std::string& path) {
  for (std::chrono::milliseconds pause{1};; pause += std::chrono::milliseconds(1)) {
    try {
      return connect_to(path);
    } catch (const SystemError&) {
      std::this_thread::sleep_for(pause);
    }
  }
}

}  // namespace

Fd make_workstation_socket(int domain, int type, int protocol) {
  return Fd(check(socket(domain, type | SOCK_CLOEXEC | SOCK_NONBLOCK, protocol), "make a socket"));
}

SocketMaker sandbox_socket_maker(const std::string& gateway_directory) {
  auto source =
      std::make_shared<Fd>(connect_to_init(join_path(gateway_directory, kSocketSourceName)));
  return [source](int domain, int type, int protocol) {
    return request_socket(source->get(), domain, type, protocol);
  };
}

net::IpAddress loopback_v4() { return from_asio(asio::ip::address_v4::loopback()); }
net::IpAddress loopback_v6() { return from_asio(asio::ip::address_v6::loopback()); }

Fd bound_socket(const SocketMaker& make, int type, const net::IpAddress& address,
                std::uint16_t port) {
  Fd socket = make(address.is_v4() ? AF_INET : AF_INET6, type, 0);
  const int on = 1;
  // SO_REUSEADDR lets bind() ignore connections in TIME_WAIT, but never a live listener.
  if (type == SOCK_STREAM) setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const asio::ip::tcp::endpoint endpoint(to_asio(address), port);
  const std::string name = net::host_and_port(address.str(), port);
  check(bind(socket.get(), endpoint.data(), static_cast<socklen_t>(endpoint.size())), "listen on",
        name);
  if (type == SOCK_STREAM) check(listen(socket.get(), SOMAXCONN), "listen on", name);
  return socket;
}

Listener::Listener(const Executor& executor, const SocketMaker& make, const net::IpAddress& address,
                   std::uint16_t port, const Handler& handler) {
  add(executor, make, address, port);
  spawn(executor, accept_all(acceptors_.front(), handler));
}

Listener::Listener(const Executor& executor, const SocketMaker& make, std::uint16_t port,
                   const Handler& handler) {
  add(executor, make, loopback_v4(), port);
  try {
    add(executor, make, loopback_v6(), this->port());
  } catch (const SystemError& error) {
    // Where IPv6 is switched off, nobody else can listen on ::1 either.
    if (error.number() != EADDRNOTAVAIL && error.number() != EAFNOSUPPORT) throw;
  }
  for (const Acceptor& acceptor : acceptors_) spawn(executor, accept_all(acceptor, handler));
}

Listener::Listener(const Executor& executor, const SocketMaker& make, const std::string& name,
                   const Handler& handler) {
  Fd socket = make(AF_UNIX, SOCK_STREAM, 0);
  const asio::local::stream_protocol::endpoint endpoint('\0' + name);
  check(bind(socket.get(), endpoint.data(), static_cast<socklen_t>(endpoint.size())), "listen on",
        name);
  check(listen(socket.get(), SOMAXCONN), "listen on", name);
  acceptors_.push_back(
      std::make_shared<asio::ip::tcp::acceptor>(executor, asio::ip::tcp::v4(), socket.release()));
  spawn(executor, accept_all(acceptors_.front(), handler));
}

Listener::~Listener() {
  ErrorCode ignored;
  for (const Acceptor& acceptor : acceptors_) acceptor->close(ignored);
}

void Listener::add(const Executor& executor, const SocketMaker& make, const net::IpAddress& address,
                   std::uint16_t port) {
  Fd socket = bound_socket(make, SOCK_STREAM, address, port);
  const auto protocol = address.is_v4() ? asio::ip::tcp::v4() : asio::ip::tcp::v6();
  acceptors_.push_back(
      std::make_shared<asio::ip::tcp::acceptor>(executor, protocol, socket.release()));
}

Task<> Listener::accept_all(Acceptor acceptor, Handler handler) {
  while (acceptor->is_open()) {
    ErrorCode error;
    Socket client(acceptor->get_executor());
    co_await acceptor->async_accept(client, error_into(error));
    if (!acceptor->is_open()) break;
    if (error) {
      // Out of descriptors or memory, most likely.
      asio::steady_timer pause(acceptor->get_executor(), kAcceptRetryPause);
      co_await pause.async_wait(asio::use_awaitable);
      continue;
    }
    try {
      handler(std::move(client));
    } catch (const boost::system::system_error&) {
      // The client has gone already.
    } catch (const std::exception& failure) {
      std::fputs((describe(failure) + "\n").c_str(), stderr);
    }
  }
}

}  // namespace agentuser::gateway
