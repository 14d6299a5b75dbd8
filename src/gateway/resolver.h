// Lookups as the workstation would make them, from its /etc/hosts and its name servers.
#pragma once

#include <map>

#include "gateway/bounds.h"
#include "gateway/dns_codes.h"
#include "gateway/loop.h"

namespace agentuser::gateway {

struct Lookup {
  DnsCode code = DnsCode::kServerFailure;
  std::vector<net::IpAddress> addresses;
  std::uint32_t ttl = 0;
};

/// Each lookup reads the workstation's files afresh, and an answer is used again for one second at
/// most. So a change to those files, or a name that moves, soon shows.
class Resolver {
 public:
  explicit Resolver(Executor executor) : executor_(std::move(executor)) {}

  /// Returns IPv4 and IPv6 addresses. Concurrent lookups of one name share their queries.
  Task<Lookup> addresses(std::string name);
  /// A server's reply for any other type of record; empty if there is none.
  Task<std::string> records(std::string name, DnsType type);

  /// Behind a proxy the name servers may never answer for outside names.
  void set_short_timeouts(bool short_timeouts) { short_timeouts_ = short_timeouts; }

 private:
  struct SharedLookup {
    explicit SharedLookup(const Executor& executor) : ready(executor, Clock::time_point::max()) {}

    /// Expires when the result is there.
    asio::steady_timer ready;
    Lookup result;
    bool has_ended = false;
  };

  Task<> look_up(std::string name, std::shared_ptr<SharedLookup> shared, Quota::Slot slot);

  Executor executor_;
  bool short_timeouts_ = false;
  Quota lookups_{kMaxUpstreamLookups};
  std::map<std::string, std::shared_ptr<SharedLookup>> recent_;
};

}  // namespace agentuser::gateway
