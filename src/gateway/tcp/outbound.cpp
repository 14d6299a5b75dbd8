#include "gateway/tcp/outbound.h"

#include <netinet/in.h>

#include "gateway/tcp/checked_relay.h"

namespace agentuser::gateway::tcp {
namespace {

/// SO_ORIGINAL_DST and IP6T_SO_ORIGINAL_DST, whose kernel headers do not compile as C++.
constexpr int kOriginalDestination = 80;

/// Where the client meant to connect before netfilter redirected it.
asio::ip::tcp::endpoint original_destination(Socket& client) {
  const asio::ip::tcp::endpoint local = client.local_endpoint();
  asio::ip::tcp::endpoint original = local;
  auto size = static_cast<socklen_t>(original.size());
  const int level = local.address().is_v4() ? SOL_IP : SOL_IPV6;
  const int result =
      getsockopt(client.native_handle(), level, kOriginalDestination, original.data(), &size);
  return result == 0 ? original : local;
}

}  // namespace

Outbound::Outbound(Executor executor, SocketMaker inside, RuleEnforcer& enforcer,
                   Questions& questions, Dialer& dialer, AddressBook& book, EventLog& log)
    : executor_(std::move(executor)),
      inside_(std::move(inside)),
      enforcer_(enforcer),
      questions_(questions),
      dialer_(dialer),
      book_(book),
      log_(log),
      redirected_(executor_, inside_, kRedirectPort, handler()) {}

void Outbound::update_localhost_ports() {
  const std::set<std::uint16_t> ports = enforcer_.access().localhost_ports();
  std::erase_if(localhost_, [&](const auto& entry) { return !ports.contains(entry.first); });
  for (const std::uint16_t port : ports) {
    try {
      localhost_.try_emplace(port, executor_, inside_, port, handler());
    } catch (const SystemError&) {
      const std::string number = std::to_string(port);
      log_.record(port_event(
          {"port",
           "the workstation's localhost:" + number + " is out of reach: that port is in use inside",
           {{"port", number}}}));
    }
  }
}

Listener::Handler Outbound::handler() {
  return [this](Socket client) { accept(std::move(client)); };
}

void Outbound::accept(Socket client) {
  const asio::ip::tcp::endpoint original = original_destination(client);
  const net::IpAddress address = from_asio(original.address());
  const Destination to = destination_at(address, original.port());
  const Quota::Slot slot = connections_.take();
  const auto connection = std::make_shared<Connection>(enforcer_, std::move(client), slot);
  if (!slot) {
    connection->deny(to, {false, std::to_string(kMaxConnections) + " connections are open"});
    return;
  }
  connection->set_known_names(book_.names_of(address, Clock::now()));
  spawn(executor_, serve(connection, to, address));
}

Task<> Outbound::serve(std::shared_ptr<Connection> connection, Destination to,
                       net::IpAddress address) {
  if (connection->judge(to).askable) {
    const bool allowed = co_await questions_.ask(*connection, to);
    if (!allowed) co_return;
  } else if (!connection->check_destination(to)) {
    co_return;
  }

  Route route{.addresses = {address}};
  std::vector<net::IpAddress> others;
  if (address.is_loopback()) {
    others = {loopback_v4(), loopback_v6()};
  } else if (!to.name.empty()) {
    route.names = book_.names_of(address, Clock::now());
    others = book_.addresses_of(to.name, Clock::now());
    book_.remember(to.name, address, Clock::now());
  }
  std::remove_copy(others.begin(), others.end(), std::back_inserter(route.addresses), address);
  // The client connected to a stand-in address, so the name is looked up now. That is skipped
  // behind a proxy outside `ask` mode, where a stand-in means that the lookup has failed already.
  if (!to.address && (enforcer_.access().asks() || !dialer_.has_proxy())) {
    route.addresses = co_await dialer_.look_up(*connection);
    if (!connection->verdict().allowed) co_return;
  }
  co_await relay_checking_hosts(connection, std::move(route), enforcer_, dialer_);
}

/// Chooses among the names that resolved to this address: the most recent that is allowed, or else
/// the most recent.
Destination Outbound::destination_at(const net::IpAddress& address, std::uint16_t port) {
  if (address.is_loopback()) return {"localhost", address, port};
  std::optional<Destination> latest;
  for (const std::string& name : book_.names_of(address, Clock::now())) {
    Destination to{name, address, port};
    if (address == stand_in_address(name)) to.address.reset();
    if (enforcer_.judge(to).allowed) return to;
    if (!latest) latest = to;
  }
  return latest.value_or(Destination{"", address, port});
}

}  // namespace agentuser::gateway::tcp
