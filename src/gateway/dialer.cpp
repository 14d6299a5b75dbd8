#include "gateway/dialer.h"

#include <algorithm>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <list>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::gateway {
namespace {

/// The head start of each address over the next, as RFC 8305 advises.
constexpr std::chrono::milliseconds kHeadStart{250};
constexpr std::size_t kMaxAttempts = 8;

struct Race {
  explicit Race(const Executor& executor) : attempt_ended(executor) {}

  /// Cancelled whenever an attempt ends.
  asio::steady_timer attempt_ended;
  std::list<Socket> attempts;
  std::size_t failures = 0;
  ErrorCode last_error;
  Socket* winner = nullptr;
};

void start_attempt(const std::shared_ptr<Race>& race, const net::IpAddress& address,
                   std::uint16_t port) {
  Socket& socket = race->attempts.emplace_back(race->attempt_ended.get_executor());
  socket.async_connect({to_asio(address), port}, [race, &socket](const ErrorCode& error) {
    if (error) {
      ++race->failures;
      race->last_error = error;
    } else if (race->winner == nullptr) {
      race->winner = &socket;
    }
    race->attempt_ended.cancel();
  });
}

/// Keeps the first address first and then alternates IPv4 and IPv6, since all addresses of one
/// family tend to fail together.
void order_attempts(std::vector<net::IpAddress>& addresses) {
  for (auto next = addresses.begin(); next != addresses.end(); ++next) {
    if (next == addresses.begin()) continue;
    const bool last_was_v4 = std::prev(next)->is_v4();
    const auto other = std::find_if(next, addresses.end(), [&](const net::IpAddress& address) {
      return address.is_v4() != last_was_v4;
    });
    if (other != addresses.end()) std::rotate(next, other, std::next(other));
  }
  addresses.resize(std::min(addresses.size(), kMaxAttempts));
}

Task<> attach_first_to_answer(Link& link, std::vector<net::IpAddress> addresses, std::uint16_t port,
                              std::string peer) {
  if (addresses.empty()) throw Error(peer + " has no address");
  order_attempts(addresses);
  const auto race = std::make_shared<Race>(link.executor());
  const Clock::time_point give_up = Clock::now() + kDialTimeout;
  while (race->winner == nullptr && race->failures < addresses.size() && Clock::now() < give_up &&
         link.client().is_open()) {
    if (race->attempts.size() < addresses.size()) {
      start_attempt(race, addresses[race->attempts.size()], port);
    }
    const bool more = race->attempts.size() < addresses.size();
    race->attempt_ended.expires_at(more ? Clock::now() + kHeadStart : give_up);
    ErrorCode woken;
    co_await race->attempt_ended.async_wait(error_into(woken));
  }

  Socket winner = race->winner != nullptr ? std::move(*race->winner) : Socket(link.executor());
  for (Socket& socket : race->attempts) socket.close();
  if (!winner.is_open()) {
    const bool all_failed = race->failures == addresses.size();
    throw Error(peer + " did not answer" +
                (all_failed ? " (" + to_lower(race->last_error.message()) + ")" : ""));
  }
  link.attach(std::move(winner));
}

}  // namespace

void Dialer::set_proxy(const std::optional<std::string>& url) {
  proxy_ = url ? std::optional(net::parse_server_url(*url, "http")) : std::nullopt;
}

bool Dialer::goes_through_proxy(const Destination& to) {
  return proxy_ && !(to.address && net::is_local(*to.address, enforcer_.attached()));
}

Task<std::vector<net::IpAddress>> Dialer::look_up(Connection& connection) {
  Destination to = connection.destination();
  Lookup lookup = co_await resolver_.addresses(to.name);
  for (const net::IpAddress& address : lookup.addresses) {
    to.address = address;
    if (connection.judge(to).allowed) break;
  }
  if (!connection.check_destination(to)) lookup.addresses.clear();
  co_return lookup.addresses;
}

Task<> Dialer::connect(Connection& connection, std::vector<net::IpAddress> addresses) {
  Destination to = connection.destination();
  std::erase_if(addresses, [&](const net::IpAddress& address) {
    to.address = address;
    return !connection.judge(to).allowed;
  });
  const std::string peer = "the server";
  co_await attach_first_to_answer(connection, addresses, to.port, peer);
  // The rules may have changed meanwhile, and later changes must see the address that won.
  to.address = from_asio(connection.server().remote_endpoint().address());
  if (!connection.check_destination(to)) connection.reset();
}

Task<> Dialer::connect_proxy(Connection& connection) {
  if (!proxy_) throw Error("the upstream proxy is no longer set");
  const net::ServerUrl proxy = *proxy_;
  const Lookup lookup = co_await resolver_.addresses(proxy.host);
  const std::string peer = "the upstream proxy";
  co_await attach_first_to_answer(connection, lookup.addresses, proxy.port, peer);
}

Task<> Dialer::connect_tunnel(Connection& connection, std::string host) {
  co_await connect_proxy(connection);
  RequestHead request;
  request.method = "CONNECT";
  request.target = net::host_and_port(host, connection.destination().port);
  request.set("Host", request.target);

  Socket& proxy = connection.server();
  const Deadline deadline(connection.executor(), kHeadTimeout, [&proxy] { proxy.close(); });
  const std::string text = request.str();
  ErrorCode error;
  co_await asio::async_write(proxy, asio::buffer(text), error_into(error));
  // Read one byte at a time: what follows the reply is the server's, and must stay in the socket.
  std::string reply;
  while (!error && !reply.ends_with("\n\r\n") && !reply.ends_with("\n\n")) {
    char byte = 0;
    co_await asio::async_read(proxy, asio::buffer(&byte, 1), error_into(error));
    reply += byte;
    if (reply.size() > kMaxHeadBytes) error = asio::error::message_size;
  }
  const std::vector<std::string> status = words(reply.substr(0, reply.find('\n')));
  if (error || status.size() < 2) throw Error("the upstream proxy gave no reply");
  if (!status[1].starts_with('2')) {
    throw Error("the upstream proxy refused with status " + status[1].substr(0, 3));
  }
}

void address_to_proxy(RequestHead& head, const std::string& host) {
  const bool is_v6 = host.find(':') != std::string::npos;
  head.target = "http://" + (is_v6 ? "[" + host + "]" : host) + head.path();
}

}  // namespace agentuser::gateway
