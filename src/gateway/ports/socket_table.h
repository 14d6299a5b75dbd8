// The kernel's table of TCP sockets in one network namespace.
#pragma once

#include <map>

#include "lib/base/fd.h"
#include "lib/net/address.h"

struct inet_diag_msg;
struct inet_diag_req_v2;

namespace agentuser::gateway::ports {

class SocketTable {
 public:
  /// A NETLINK_SOCK_DIAG socket of that namespace.
  explicit SocketTable(Fd diag) : diag_(std::move(diag)) {}

  /// For each port that listens, an address that reaches it.
  std::map<std::uint16_t, net::IpAddress> listeners();
  /// Who made the open socket that is connected from `from` to `to`.
  std::optional<uid_t> connecting_user(const net::IpAddress& from, std::uint16_t from_port,
                                       const net::IpAddress& to, std::uint16_t to_port);

 private:
  std::vector<inet_diag_msg> ask(const inet_diag_req_v2& request, bool dump);

  Fd diag_;
  std::uint32_t sequence_ = 0;
};

}  // namespace agentuser::gateway::ports
