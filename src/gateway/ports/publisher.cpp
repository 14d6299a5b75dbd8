#include "gateway/ports/publisher.h"

#include <fmt/core.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include <limits>

#include "gateway/ports/listener_watch.h"

namespace agentuser::gateway::ports {
namespace {

constexpr std::uint16_t kFirstPublishablePort = 1024;
constexpr unsigned kNearbyPorts = 20;
constexpr unsigned kMostPortsTriedInRange = 200;
constexpr std::chrono::milliseconds kRetryInterval{400};

bool is_gateway_port(std::uint16_t port) {
  return port == 53 || (port >= kFirstKeyPort && port <= kRedirectPort) ||
         (port >= kFirstTokenPort && port < kFirstTokenPort + 2 * kMaxTokens);
}

class PublishedLink final : public Link {
 public:
  PublishedLink(Socket client, Quota::Slot slot)
      : Link(std::move(client)), slot_(std::move(slot)) {}

 private:
  Quota::Slot slot_;
};

}  // namespace

Publisher::Publisher(Executor executor, SocketMaker inside, EventLog& log)
    : executor_(std::move(executor)),
      inside_(std::move(inside)),
      log_(log),
      sandbox_sockets_(inside_(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG)),
      workstation_sockets_(make_workstation_socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG)) {}

void Publisher::configure(const GatewayConfig& config, std::set<std::uint16_t> forwarded) {
  owner_ = config.owner;
  configured_ = config.publish;
  reserved_ = {config.reserved_ports.begin(), config.reserved_ports.end()};
  range_ = config.port_range;
  forwarded_ = std::move(forwarded);
  if (!configured_ && !std::exchange(is_watching_, true))
    spawn(executor_, watch_listeners(inside_, [this] { scan(); }));
  scan();
}

std::vector<PublishedPort> Publisher::ports() {
  scan();
  std::vector<PublishedPort> ports;
  for (const auto& entry : published_) ports.push_back({entry.first.second, entry.second.port()});
  return ports;
}

void Publisher::scan() {
  retry_.reset();
  listening_ = sandbox_sockets_.listeners();
  const std::set<Request> wanted = requests();
  std::erase_if(declined_, [&](const Request& request) { return !wanted.contains(request); });
  std::erase_if(published_, [&](const auto& entry) {
    const std::uint16_t outside = entry.second.port();
    if (wanted.contains(entry.first) && !reserved_.contains(outside) && is_in_range(outside))
      return false;
    record(fmt::format("is no longer published on localhost:{}", outside), entry.first.second);
    return true;
  });
  for (const Request& request : wanted) {
    if (!published_.contains(request)) publish(request);
  }
}

std::set<Publisher::Request> Publisher::requests() const {
  if (configured_) return {configured_->begin(), configured_->end()};
  std::set<Request> wanted;
  for (const auto& entry : listening_) {
    const std::uint16_t port = entry.first;
    if (!is_gateway_port(port) && !forwarded_.contains(port)) wanted.emplace(port, port);
  }
  return wanted;
}

std::string Publisher::why_not_publishable(const Request& request) const {
  if (request.first < kFirstPublishablePort) return "it is below 1024";
  if (reserved_.contains(request.first)) return "the policy reserves it";
  if (published_.size() >= kMaxPublishedPorts) {
    return fmt::format("{} ports are published already", kMaxPublishedPorts);
  }
  return {};
}

bool Publisher::is_in_range(std::uint16_t outside) const {
  return !range_ || (outside >= range_->first && outside <= range_->second);
}

std::vector<std::uint16_t> Publisher::ports_to_try(std::uint16_t wanted) const {
  std::vector<std::uint16_t> ports;
  if (range_) {
    // The search begins at a place that follows from the number, so a server keeps its address.
    const unsigned size = range_->second - range_->first + 1U;
    const unsigned start = is_in_range(wanted) ? wanted - range_->first : wanted;
    for (unsigned step = 0; step < std::min(size, kMostPortsTriedInRange); ++step)
      ports.push_back(static_cast<std::uint16_t>(range_->first + (start + step) % size));
    return ports;
  }
  const unsigned last =
      std::min<unsigned>(wanted + kNearbyPorts, std::numeric_limits<std::uint16_t>::max());
  for (unsigned number = wanted; number <= last; ++number) {
    const auto port = static_cast<std::uint16_t>(number);
    // Leave this number free for the server that listens on it inside.
    if (port == wanted || !listening_.contains(port)) ports.push_back(port);
  }
  ports.push_back(0);
  return ports;
}

void Publisher::publish(const Request& request) {
  std::string why_not = why_not_publishable(request);
  if (why_not.empty()) {
    for (const std::uint16_t port : ports_to_try(request.first)) {
      if (listen(request, port)) return;
    }
    why_not = "no port is free";
    retry_.emplace(executor_, kRetryInterval, [this] { scan(); });
  }
  if (declined_.insert(request).second) record("is not published: " + why_not, request.second);
}

bool Publisher::listen(const Request& request, std::uint16_t outside) {
  if (reserved_.contains(outside) || forwarded_.contains(outside)) return false;
  const std::uint16_t inside = request.second;
  try {
    const auto handler = [this, inside](Socket client) { accept(std::move(client), inside); };
    outside = published_.try_emplace(request, executor_, make_workstation_socket, outside, handler)
                  .first->second.port();
  } catch (const SystemError&) {
    return false;
  }
  if (reserved_.contains(outside)) {
    published_.erase(request);
    return false;
  }
  std::string message = fmt::format("is published on localhost:{}", outside);
  if (outside != request.first) {
    message += fmt::format(", since {} is {}", request.first,
                           is_in_range(request.first) ? "in use" : "outside the policy's range");
  }
  record(message, inside, outside);
  return true;
}

void Publisher::accept(Socket client, std::uint16_t inside) {
  const asio::ip::tcp::endpoint from = client.remote_endpoint();
  const asio::ip::tcp::endpoint to = client.local_endpoint();
  const auto user = workstation_sockets_.connecting_user(from_asio(from.address()), from.port(),
                                                         from_asio(to.address()), to.port());
  const Quota::Slot slot = connections_.take();
  const auto link = std::make_shared<PublishedLink>(std::move(client), slot);
  // A client that has closed its socket already has no uid, and is dropped without a log entry.
  if (!user) return;
  if (*user != owner_) {
    record(fmt::format("refused uid {}, which is not the owner", *user), inside, to.port());
  } else if (!slot) {
    record(fmt::format("refused a connection: {} are open", kMaxPublishedConnections), inside,
           to.port());
  } else {
    spawn(executor_, connect_inside(link, inside));
  }
}

Task<> Publisher::connect_inside(std::shared_ptr<Link> link, std::uint16_t inside) {
  if (configured_ || !listening_.contains(inside)) listening_ = sandbox_sockets_.listeners();
  const auto listener = listening_.find(inside);
  if (listener == listening_.end()) co_return;
  const asio::ip::tcp::endpoint endpoint(to_asio(listener->second), inside);

  Socket server(executor_, endpoint.protocol(),
                inside_(endpoint.protocol().family(), SOCK_STREAM, 0).release());
  {
    const Deadline deadline(executor_, kDialTimeout, [&server] { server.close(); });
    co_await server.async_connect(endpoint, asio::use_awaitable);
  }
  link->attach(std::move(server));
  spawn_pump(link, Link::Direction::kToServer);
  spawn_pump(link, Link::Direction::kToClient);
}

void Publisher::record(const std::string& message, std::uint16_t inside, std::uint16_t outside) {
  journal::Event event{"port", fmt::format("port {} {}", inside, message)};
  event.fields.emplace_back("port", std::to_string(inside));
  if (outside != 0) event.fields.emplace_back("published", std::to_string(outside));
  log_.record(port_event(std::move(event)));
}

}  // namespace agentuser::gateway::ports
