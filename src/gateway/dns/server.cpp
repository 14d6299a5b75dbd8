#include "gateway/dns/server.h"

#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

#include "gateway/byte_reader.h"

namespace agentuser::gateway::dns {
namespace {

constexpr std::uint16_t kDnsPort = 53;
constexpr std::size_t kMaxQueryBytes = 1024;
constexpr int kDnsReceiveBuffer = 4 << 20;

net::IpAddress sandbox_resolver() { return net::parse_ranges({kSandboxResolver}).front().first(); }

/// Connecting a UDP socket consults the routes and sends nothing.
bool has_route_to(const Executor& executor, const net::IpAddress& address) {
  asio::ip::udp::socket probe(executor);
  ErrorCode error;
  probe.connect({to_asio(address), kDnsPort}, error);
  return !error;
}

/// Drops the IPv6 addresses that the workstation has no route to. Inside the sandbox every
/// connect() succeeds at first, so a client would never fall back to IPv4 by itself.
void drop_unreachable_v6(const Executor& executor, std::vector<net::IpAddress>& addresses) {
  if (std::ranges::none_of(addresses, &net::IpAddress::is_v4)) return;
  std::erase_if(addresses, [&](const net::IpAddress& address) {
    return !address.is_v4() && !has_route_to(executor, address);
  });
}

/// The replies that need neither the rules nor another server.
std::optional<std::string> fixed_reply(const DnsQuery& query) {
  if (query.name == "localhost" || query.name.ends_with(".localhost")) {
    return dns_reply(query, DnsCode::kNoError, {loopback_v4(), loopback_v6()});
  }
  if (query.name.empty() || query.name.ends_with(".in-addr.arpa") ||
      query.name.ends_with(".ip6.arpa")) {
    return dns_reply(query, DnsCode::kNoSuchName);
  }
  // These records would give addresses that are not in the address book, and keys that encrypt the
  // TLS server name.
  if (query.type == DnsType::kHttps || query.type == DnsType::kSvcb ||
      query.type == DnsType::kAny) {
    return dns_reply(query, DnsCode::kNoError);
  }
  return std::nullopt;
}

}  // namespace

DnsServer::DnsServer(const Executor& executor, const SocketMaker& inside,
                     const RuleEnforcer& enforcer, Questions& questions, Resolver& resolver,
                     AddressBook& book, EventLog& log)
    : enforcer_(enforcer),
      questions_(questions),
      resolver_(resolver),
      book_(book),
      log_(log),
      datagrams_(executor, asio::ip::udp::v4(),
                 bound_socket(inside, SOCK_DGRAM, sandbox_resolver(), kDnsPort).release()),
      listener_(executor, inside, sandbox_resolver(), kDnsPort, [this](Socket client) {
        if (Quota::Slot slot = streams_.take()) {
          spawn(datagrams_.get_executor(), serve_stream(std::move(client), std::move(slot)));
        }
      }) {
  datagrams_.non_blocking(true);
  datagrams_.set_option(asio::socket_base::receive_buffer_size(kDnsReceiveBuffer));
  spawn(executor, receive_datagrams());
}

Task<> DnsServer::receive_datagrams() {
  std::array<char, kMaxQueryBytes> message{};
  while (datagrams_.is_open()) {
    asio::ip::udp::endpoint client;
    ErrorCode error;
    const std::size_t size =
        co_await datagrams_.async_receive_from(asio::buffer(message), client, error_into(error));
    auto query = parse_dns_query({message.data(), size});
    Quota::Slot slot = queries_.take();
    if (error || !query || !slot) continue;
    spawn(datagrams_.get_executor(), serve_datagram(std::move(*query), client, std::move(slot)));
  }
}

Task<> DnsServer::serve_datagram(DnsQuery query, asio::ip::udp::endpoint client,
                                 [[maybe_unused]] Quota::Slot slot) {
  const std::string reply = co_await answer(query, kDnsDatagramLimit);
  datagrams_.send_to(asio::buffer(reply), client);
}

Task<> DnsServer::serve_stream(Socket client, [[maybe_unused]] Quota::Slot slot) {
  while (true) {
    const Deadline idle(client.get_executor(), kDnsIdleTimeout, [&client] { client.close(); });
    std::string message(2, '\0');
    co_await asio::async_read(client, asio::buffer(message), asio::use_awaitable);
    const std::size_t size = ByteReader(message).number(2);
    if (size > kMaxQueryBytes) break;
    message.resize(size);
    co_await asio::async_read(client, asio::buffer(message), asio::use_awaitable);
    const auto query = parse_dns_query(message);
    if (!query) break;
    const std::string reply = co_await answer(*query, kDnsStreamLimit);
    message = framed_dns_message(reply);
    co_await asio::async_write(client, asio::buffer(message), asio::use_awaitable);
  }
}

Task<std::string> DnsServer::answer(DnsQuery query, std::size_t limit) {
  if (auto reply = fixed_reply(query)) co_return *reply;
  if (const Verdict verdict = enforcer_.access().judge_lookup(query.name); !verdict.allowed) {
    bool can_ask = verdict.askable;
    if (can_ask) can_ask = co_await questions_.find_watcher();
    if (can_ask) {
      // The owner is asked when the client connects: the port is known then, and clients wait
      // longer for a connection than for a lookup.
      const net::IpAddress stand_in = stand_in_address(query.name);
      book_.remember(query.name, stand_in, Clock::now());
      co_return dns_reply(query, DnsCode::kNoError, {stand_in});
    }
    log_denial(query, verdict);
    // Answer NXDOMAIN, because clients retry after any other refusal.
    co_return dns_reply(query, DnsCode::kNoSuchName);
  }
  if (query.type != DnsType::kA && query.type != DnsType::kAaaa) {
    std::string reply = co_await resolver_.records(query.name, query.type);
    co_return relayed_dns_reply(query, std::move(reply), limit);
  }

  Lookup lookup = co_await resolver_.addresses(query.name);
  if (!proxied_) {
    drop_unreachable_v6(datagrams_.get_executor(), lookup.addresses);
  } else if (lookup.addresses.empty() && query.name.find('.') != std::string::npos) {
    lookup.code = DnsCode::kNoError;
    lookup.addresses.push_back(stand_in_address(query.name));
  }
  for (const net::IpAddress& address : lookup.addresses) {
    book_.remember(query.name, address, Clock::now());
  }
  co_return dns_reply(query, lookup.code, lookup.addresses, lookup.ttl, limit);
}

void DnsServer::log_denial(const DnsQuery& query, const Verdict& verdict) {
  // One lookup asks for both families, and is logged once.
  if (query.name == last_denied_.name && query.type != last_denied_.type) {
    last_denied_ = {};
    return;
  }
  last_denied_ = query;
  log_.record(connection_event({.name = query.name}, verdict, {}));
}

}  // namespace agentuser::gateway::dns
