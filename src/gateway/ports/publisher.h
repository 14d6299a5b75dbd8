// Shows the sandbox's listening ports on the workstation's loopback, to the owner alone.
#pragma once

#include "gateway/bounds.h"
#include "gateway/event_log.h"
#include "gateway/link.h"
#include "gateway/listener.h"
#include "gateway/ports/socket_table.h"
#include "lib/protocol/reports.h"

namespace agentuser::gateway::ports {

class Publisher {
 public:
  Publisher(Executor executor, SocketMaker inside, EventLog& log);

  /// `forwarded` are the ports on which the gateway itself listens inside, for `localhost` rules.
  void configure(const GatewayConfig& config, std::set<std::uint16_t> forwarded);
  /// Scans the sandbox's sockets first, so the answer is current.
  std::vector<PublishedPort> ports();
  /// Whether the listener on this port of the workstation is ours.
  [[nodiscard]] bool listens_on(std::uint16_t outside) const {
    return std::ranges::any_of(published_,
                               [&](const auto& entry) { return entry.second.port() == outside; });
  }

 private:
  /// The outside port that is asked for, and the inside port.
  using Request = std::pair<std::uint16_t, std::uint16_t>;

  void scan();
  [[nodiscard]] std::set<Request> requests() const;
  [[nodiscard]] std::string why_not_publishable(const Request& request) const;
  [[nodiscard]] bool is_in_range(std::uint16_t outside) const;
  /// The outside ports to try, in order. Zero stands for any free one.
  [[nodiscard]] std::vector<std::uint16_t> ports_to_try(std::uint16_t wanted) const;
  void publish(const Request& request);
  bool listen(const Request& request, std::uint16_t outside);
  void accept(Socket client, std::uint16_t inside);
  Task<> connect_inside(std::shared_ptr<Link> link, std::uint16_t inside);
  void record(const std::string& message, std::uint16_t inside, std::uint16_t outside = 0);

  Executor executor_;
  SocketMaker inside_;
  EventLog& log_;
  SocketTable sandbox_sockets_;
  SocketTable workstation_sockets_;

  uid_t owner_ = static_cast<uid_t>(-1);
  std::optional<std::vector<Request>> configured_;
  std::set<std::uint16_t> reserved_;
  std::optional<std::pair<std::uint16_t, std::uint16_t>> range_;
  std::set<std::uint16_t> forwarded_;

  std::map<std::uint16_t, net::IpAddress> listening_;
  std::map<Request, Listener> published_;
  /// The requests whose refusal has been logged already.
  std::set<Request> declined_;
  Quota connections_{kMaxPublishedConnections};
  bool is_watching_ = false;
  /// Set while a request waits for a port of the workstation to become free.
  std::optional<Deadline> retry_;
};

}  // namespace agentuser::gateway::ports
