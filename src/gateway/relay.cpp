#include "gateway/relay.h"

#include <algorithm>

#include "gateway/inspector.h"

namespace agentuser::gateway {
namespace {

constexpr std::uint16_t kHttpPort = 80;
constexpr std::uint16_t kHttpsPort = 443;

bool is_web_port(std::uint16_t port) { return port == kHttpPort || port == kHttpsPort; }

class Relay {
 public:
  Relay(Connection& connection, Route route, Checkpoint& checkpoint, Dialer& dialer)
      : connection_(connection),
        route_(std::move(route)),
        checkpoint_(checkpoint),
        dialer_(dialer),
        port_(connection.destination().port),
        proxied_(dialer.goes_through_proxy(connection.destination())),
        inspector_(is_web_port(port_) ? Inspector::Expect::kWeb : Inspector::Expect::kAnything,
                   proxied_ && is_web_port(port_)) {}

  /// Dials before the client has said anything, so a server may speak first.
  Task<bool> connect() {
    if (!proxied_) {
      co_await dialer_.connect(connection_, route_.addresses);
      co_return true;
    }
    // A proxy wants the very name, though, and plain HTTP as requests: few tunnel to port 80.
    if (is_web_port(port_)) {
      first_ = co_await next_allowed();
      if (!first_) co_return false;
      as_requests_ = port_ == kHttpPort && first_->head && !first_->head->switches_protocol();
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
    while (first_ || !inspector_.done()) {
      std::optional<Finding> finding = std::exchange(first_, std::nullopt);
      if (!finding) finding = co_await next_allowed();
      if (!finding) {
        if (connection_.client().is_open()) connection_.end(Link::Direction::kToServer);
        co_return;
      }
      if (as_requests_ && finding->head) {
        address_to_proxy(*finding->head, host_for_proxy());
        finding->bytes = finding->head->str();
      }
      const bool written = co_await connection_.write_server(finding->bytes);
      if (!written) co_return;
    }
    co_await connection_.pump(Link::Direction::kToServer);
  }

 private:
  /// No value at the client's end, and after a denial, which resets the connection.
  Task<std::optional<Finding>> next_allowed() {
    std::optional<Deadline> deadline;
    std::optional<Finding> finding = inspector_.next();
    while (!finding) {
      if (inspector_.is_holding() && !deadline) {
        deadline.emplace(connection_.executor(), kHeadTimeout, [this] {
          refuse("its head took more than " + std::to_string(kHeadTimeout.count()) + " seconds");
        });
      }
      const std::string bytes = co_await connection_.read_client();
      if (bytes.empty()) co_return std::nullopt;
      inspector_.feed(bytes);
      finding = inspector_.next();
    }
    if (!admit(*finding)) finding.reset();
    co_return finding;
  }

  bool admit(const Finding& finding) {
    // The proxy would do whatever bytes that were not rewritten ask of it.
    if (as_requests_ &&
        (inspector_.done() || (finding.head && finding.head->method == "CONNECT"))) {
      return refuse("only plain HTTP requests can follow one through the upstream proxy");
    }
    Destination to = connection_.destination();
    if (!finding.problem.empty() && checkpoint_.access().names_matter(to, checkpoint_.attached())) {
      return refuse(finding.problem);
    }
    for (const std::string& host : finding.hosts) {
      Destination named = to;
      named.name = host;
      // The log, and later rules, keep the name that was looked up if the client gives none.
      if (host.empty() && connection_.judge(named).allowed) continue;
      if (!connection_.admit(named)) {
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
  Checkpoint& checkpoint_;
  Dialer& dialer_;
  std::uint16_t port_;
  std::string first_name_ = connection_.destination().name;
  bool proxied_;
  bool as_requests_ = false;
  Inspector inspector_;
  /// Read before dialling, and not yet sent.
  std::optional<Finding> first_;
};

}  // namespace

Task<> relay(std::shared_ptr<Connection> connection, Route route, Checkpoint& checkpoint,
             Dialer& dialer) {
  Relay steps(*connection, std::move(route), checkpoint, dialer);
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

}  // namespace agentuser::gateway
