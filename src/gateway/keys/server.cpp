#include "gateway/keys/server.h"

#include <algorithm>
#include <boost/asio/write.hpp>

#include "gateway/keys/provider_tls.h"
#include "gateway/keys/relay.h"
#include "lib/base/error.h"

namespace agentuser::gateway::keys {
namespace {

Destination provider_of(const GatewayKey& key) {
  const net::ServerUrl url = net::parse_web_server(key.upstream);
  const auto address = net::IpAddress::parse(url.host);
  return {address ? "" : url.host, address, url.port, true};
}

/// Everything up to the end of the first head, and perhaps more. Empty if the client ends first.
Task<std::string> read_first_head(Link& link) {
  const Deadline deadline(link.executor(), kHeadTimeout, [&link] { link.reset(); });
  std::string received;
  while (!head_length(received) && received.size() <= kMaxHeadBytes) {
    const std::string more = co_await link.read_client();
    if (more.empty()) co_return more;
    received += more;
  }
  co_return received;
}

/// Reads the rest of the request, since closing on unread bytes would lose the response.
Task<> respond_and_close(Link& link, std::string response) {
  const Deadline deadline(link.executor(), kHeadTimeout, [&link] { link.reset(); });
  co_await asio::async_write(link.client(), asio::buffer(response), asio::use_awaitable);
  link.end(Link::Direction::kToClient);
  while (!response.empty()) response = co_await link.read_client();
  link.end(Link::Direction::kToServer);
}

/// Only an owner whose own program uses plain HTTP gets this, as for a proxy on the workstation.
struct PlainLink {
  std::shared_ptr<Link> link;
  Socket& stream;
};

bool is_strict(const GatewayKey& key) { return key.paths && key.paths->is_strict; }

/// Whether a connection that was made for one key will do for the other. One that the owner's
/// authorities vouched for must never carry a group's key.
bool shares_connection(const GatewayKey& one, const GatewayKey& other) {
  return one.upstream == other.upstream && is_strict(one) == is_strict(other);
}

}  // namespace

KeyServer::KeyServer(Executor executor, SocketMaker inside, RuleEnforcer& enforcer, Dialer& dialer,
                     Resolver& resolver, EventLog& log, Counts& counts)
    : executor_(std::move(executor)),
      inside_(std::move(inside)),
      enforcer_(enforcer),
      dialer_(dialer),
      resolver_(resolver),
      log_(log),
      counts_(counts) {}

void KeyServer::configure(const std::vector<GatewayKey>& keys, const std::string& authorities) {
  trust_authorities(authorities);
  const auto before = std::exchange(keys_, {});
  for (const GatewayKey& key : keys) keys_[key.port] = key;
  // A WebSocket, or a request whose head has gone, would go on using a key that was taken away.
  for (const auto& [port, weak] : open_) {
    const auto connection = weak.lock();
    if (connection && (!keys_.contains(port) || !before.contains(port) ||
                       !shares_connection(keys_.at(port), before.at(port))))
      connection->reset();
  }
  for (auto* listeners : {&listeners_, &unix_listeners_})
    std::erase_if(*listeners, [&](const auto& entry) { return !keys_.contains(entry.first); });
  for (const GatewayKey& key : keys) {
    const std::uint16_t port = key.port;
    try {
      listeners_.try_emplace(
          port, executor_, inside_, loopback_v4(), port,
          [this, port](Socket client) { accept(std::move(client), port, false); });
      // gh cannot be given another address, but it can be given a Unix socket.
      if (port >= kFirstKeyPort) continue;
      unix_listeners_.try_emplace(
          port, executor_, inside_, "agentuser-" + std::to_string(port),
          [this, port](Socket client) { accept(std::move(client), port, true); });
    } catch (const SystemError& error) {
      log_.record(port_event({"port",
                              "the key for " + key.upstream + " is not served: " + error.what(),
                              {{"port", std::to_string(port)}}}));
    }
  }
}

void KeyServer::count_unfinished() {
  for (const auto& weak : counters_) {
    if (const auto counter = weak.lock()) counter->finish();
  }
}

std::optional<Budget> KeyServer::budget() const {
  const auto allowance = counts_.allowance();
  if (!allowance) return std::nullopt;
  return Budget{counts_.tokens() >= allowance->tokens, allowance->refusal};
}

void KeyServer::accept(Socket client, std::uint16_t port, bool checks_host) {
  const Quota::Slot slot = connections_.take();
  const auto connection = std::make_shared<Connection>(enforcer_, std::move(client), slot);
  if (slot) {
    std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
    open_.emplace_back(port, connection);
    spawn(executor_, serve(connection, port, checks_host));
  } else {
    connection->deny(provider_of(keys_.at(port)), {false, std::to_string(kMaxKeyConnections) +
                                                              " connections with a key are open"});
  }
}

Task<> KeyServer::serve(std::shared_ptr<Connection> connection, std::uint16_t port,
                        bool checks_host) {
  std::string request = co_await read_first_head(*connection);
  if (request.empty() || !keys_.contains(port)) co_return;
  const Destination provider = provider_of(keys_.at(port));
  const GatewayKey first_key = keys_.at(port);
  const auto counter =
      std::make_shared<TokenCounter>([this](Tokens tokens) { counts_.add(tokens); });
  std::erase_if(counters_, [](const auto& weak) { return weak.expired(); });
  counters_.push_back(counter);

  // Each request gets the key as it is then. configure() ends the connection if its host changes.
  KeyAdder adder(
      [this, port, first_key] {
        const auto key = keys_.find(port);
        return key != keys_.end() && shares_connection(key->second, first_key)
                   ? std::optional(key->second)
                   : std::nullopt;
      },
      checks_host, counter, [this] { return budget(); });
  request = adder.pass(request);
  std::string status = adder.refusal_status();
  if (!request.empty() || !adder.has_refused()) {
    try {
      co_await connect(*connection, provider);
      if (connection->verdict().allowed) {
        const std::string host = provider.host();
        if (first_key.upstream.starts_with("http://")) {
          const auto plain =
              std::make_shared<PlainLink>(PlainLink{connection, connection->server()});
          co_await relay(plain, request, adder);
        } else {
          co_await stream_to_provider(connection, host, !is_strict(first_key), request, adder);
        }
        co_return;
      }
      status = "403 Forbidden";
    } catch (const Error& error) {
      connection->note_failure(error.what());
      status = "502 Bad Gateway";
    }
  } else {
    connection->deny(provider, {false, adder.refusal()});
  }
  const std::string response =
      error_response(status, provider.host() + ": " + connection->verdict().reason);
  co_await respond_and_close(*connection, response);
}

/// On return the connection either reaches the provider or has been denied.
Task<> KeyServer::connect(Connection& connection, Destination provider) {
  if (!connection.check_destination(provider)) co_return;
  const std::string host = provider.host();
  const Lookup lookup = co_await resolver_.addresses(host);
  for (const net::IpAddress& address : lookup.addresses) {
    provider.address = address;
    if (enforcer_.judge(provider).allowed) break;
  }
  if (!connection.check_destination(provider)) co_return;
  if (dialer_.goes_through_proxy(provider)) {
    co_await dialer_.connect_tunnel(connection, host);
  } else {
    co_await dialer_.connect(connection, lookup.addresses);
  }
}

}  // namespace agentuser::gateway::keys
