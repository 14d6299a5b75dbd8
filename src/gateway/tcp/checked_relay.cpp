#include "gateway/tcp/checked_relay.h"

#include <algorithm>

#include "gateway/tcp/host_extractor.h"
#include "lib/base/error.h"

namespace agentuser::gateway::tcp {
namespace {

constexpr std::uint16_t kHttpPort = 80;
constexpr std::uint16_t kHttpsPort = 443;

bool is_web_port(std::uint16_t port) { return port == kHttpPort || port == kHttpsPort; }

class CheckedRelay {
 public:
  CheckedRelay(Connection& connection, Route route, RuleEnforcer& enforcer, Dialer& dialer)
      : connection_(connection),
        route_(std::move(route)),
        enforcer_(enforcer),
        dialer_(dialer),
        port_(connection.destination().port),
        proxied_(dialer.goes_through_proxy(connection.destination())),
        extractor_(
            is_web_port(port_) ? HostExtractor::Expect::kWeb : HostExtractor::Expect::kAnything,
            proxied_ && is_web_port(port_)) {}

  /// Dials before the client has said anything, so a server may speak first.
  Task<bool> connect() {
    if (!proxied_) {
      co_await dialer_.connect(connection_, route_.addresses);
      co_return true;
    }
    // Through a proxy, the first chunk is read before dialling on the web ports. The proxy needs
    // the exact name, and plain HTTP is sent as requests because few proxies tunnel to port 80.
    if (is_web_port(port_)) {
      first_chunk_ = co_await next_allowed();
      if (!first_chunk_) co_return false;
      as_requests_ =
          port_ == kHttpPort && first_chunk_->head && !first_chunk_->head->switches_protocol();
    }
    if (as_requests_) {
      co_await dialer_.connect_proxy(connection_);
    } else {
      const std::string host = host_for_proxy();
      co_await dialer_.connect_tunnel(connection_, host);
    }
    co_return true;
  }

  Task<> send() {
    while (first_chunk_ || !extractor_.done()) {
      std::optional<StreamChunk> chunk = std::exchange(first_chunk_, std::nullopt);
      if (!chunk) chunk = co_await next_allowed();
      if (!chunk) {
        if (connection_.client().is_open()) connection_.end(Link::Direction::kToServer);
        co_return;
      }
      if (as_requests_ && chunk->head) {
        address_to_proxy(*chunk->head, host_for_proxy());
        chunk->bytes = chunk->head->str();
      }
      const bool written = co_await connection_.write_server(chunk->bytes);
      if (!written) co_return;
    }
    co_await connection_.pump(Link::Direction::kToServer);
  }

 private:
  /// Returns the next chunk if its hosts are allowed. Returns nothing at the end of the stream, and
  /// after a denial, which resets the connection.
  Task<std::optional<StreamChunk>> next_allowed() {
    std::optional<Deadline> deadline;
    std::optional<StreamChunk> chunk = extractor_.next();
    while (!chunk) {
      if (extractor_.is_holding() && !deadline) {
        deadline.emplace(connection_.executor(), kHeadTimeout, [this] {
          refuse("its head took more than " + std::to_string(kHeadTimeout.count()) + " seconds");
        });
      }
      const std::string bytes = co_await connection_.read_client();
      if (bytes.empty()) co_return std::nullopt;
      extractor_.feed(bytes);
      chunk = extractor_.next();
    }
    if (!check_hosts(*chunk)) chunk.reset();
    co_return chunk;
  }

  bool check_hosts(const StreamChunk& chunk) {
    // Bytes that were not rewritten would reach the proxy as requests that nobody has judged.
    if (as_requests_ && (extractor_.done() || (chunk.head && chunk.head->method == "CONNECT"))) {
      return refuse("only plain HTTP requests can follow one through the upstream proxy");
    }
    Destination to = connection_.destination();
    if (!chunk.problem.empty() && enforcer_.access().names_matter(to, enforcer_.attached())) {
      return refuse(chunk.problem);
    }
    for (const std::string& host : chunk.hosts) {
      Destination named = to;
      named.name = host;
      // The log, and later rules, keep the name that was looked up if the client gives none.
      if (host.empty() && connection_.judge(named).allowed) continue;
      if (!connection_.check_destination(named)) {
        connection_.reset();
        return false;
      }
    }
    return true;
  }

  bool refuse(const std::string& reason) {
    connection_.deny(connection_.destination(), {false, reason});
    connection_.reset();
    return false;
  }

  /// The proxy looks a name up for itself, so it is given only one that led to the checked address.
  [[nodiscard]] std::string host_for_proxy() const {
    const Destination& to = connection_.destination();
    if (std::ranges::find(route_.names, to.name) != route_.names.end()) return to.name;
    return to.address ? to.address->str() : first_name_;
  }

  Connection& connection_;
  Route route_;
  RuleEnforcer& enforcer_;
  Dialer& dialer_;
  std::uint16_t port_;
  std::string first_name_ = connection_.destination().name;
  bool proxied_;
  bool as_requests_ = false;
  HostExtractor extractor_;
  /// A chunk that was read before dialling, and has not been sent yet.
  std::optional<StreamChunk> first_chunk_;
};

}  // namespace

Task<> relay_checking_hosts(std::shared_ptr<Connection> connection, Route route,
                            RuleEnforcer& enforcer, Dialer& dialer) {
  CheckedRelay steps(*connection, std::move(route), enforcer, dialer);
  try {
    const bool connected = co_await steps.connect();
    if (!connected) co_return;
  } catch (const Error& error) {
    connection->note_failure(error.what());
    co_return;
  }
  spawn_pump(connection, Link::Direction::kToClient);
  co_await steps.send();
}

}  // namespace agentuser::gateway::tcp
