#include "gateway/ports/socket_table.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>

#include "lib/base/error.h"

namespace agentuser::gateway::ports {

std::map<std::uint16_t, net::IpAddress> SocketTable::listeners() {
  static const net::IpRanges kAny = net::parse_ranges({"0.0.0.0", "::"});
  static const net::IpRanges kLoopback = net::parse_ranges({"127.0.0.1", "::1"});
  std::map<std::uint16_t, net::IpAddress> found;
  for (const std::uint8_t family : {std::uint8_t{AF_INET}, std::uint8_t{AF_INET6}}) {
    const inet_diag_req_v2 request{
        .sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1U << TCP_LISTEN};
    for (const inet_diag_msg& socket : ask(request, true)) {
      net::IpAddress address = family == AF_INET ? net::IpAddress::from_v4(socket.id.idiag_src)
                                                 : net::IpAddress::from_v6(socket.id.idiag_src);
      if (net::any_contains(kAny, address)) address = kLoopback[address.is_v4() ? 0 : 1].first();
      found.emplace(ntohs(socket.id.idiag_sport), address);
    }
  }
  return found;
}

std::optional<uid_t> SocketTable::connecting_user(const net::IpAddress& from,
                                                  std::uint16_t from_port, const net::IpAddress& to,
                                                  std::uint16_t to_port) {
  inet_diag_req_v2 request{};
  request.sdiag_family = from.is_v4() ? AF_INET : AF_INET6;
  request.sdiag_protocol = IPPROTO_TCP;
  request.id.idiag_sport = htons(from_port);
  request.id.idiag_dport = htons(to_port);
  std::memcpy(request.id.idiag_src, from.bytes().data(), sizeof request.id.idiag_src);
  std::memcpy(request.id.idiag_dst, to.bytes().data(), sizeof request.id.idiag_dst);
  request.id.idiag_cookie[0] = request.id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  for (const inet_diag_msg& socket : ask(request, false)) {
    // The kernel falls back to a listener on that port, and gives uid 0 for a closed socket.
    if (socket.idiag_state != TCP_LISTEN && socket.idiag_inode != 0) return socket.idiag_uid;
  }
  return std::nullopt;
}

/// The kernel answers before send() or recv() returns, so neither has to wait.
std::vector<inet_diag_msg> SocketTable::ask(const inet_diag_req_v2& request, bool dump) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } message{{}, request};
  message.header.nlmsg_len = sizeof message;
  message.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  message.header.nlmsg_flags = dump ? NLM_F_REQUEST | NLM_F_DUMP : NLM_F_REQUEST;
  message.header.nlmsg_seq = ++sequence_;
  check(send(diag_.get(), &message, sizeof message, 0), "list sockets");

  std::vector<inet_diag_msg> sockets;
  std::array<char, 8192> buffer{};
  while (true) {
    const auto size = static_cast<std::size_t>(
        check(recv(diag_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT), "list sockets"));
    nlmsghdr header{};
    for (std::size_t at = 0; at + sizeof header <= size; at += NLMSG_ALIGN(header.nlmsg_len)) {
      std::memcpy(&header, &buffer[at], sizeof header);
      if (header.nlmsg_len < sizeof header || header.nlmsg_len > size - at) break;
      if (header.nlmsg_seq != sequence_) continue;
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY) return sockets;
      if (header.nlmsg_len < sizeof header + sizeof(inet_diag_msg)) continue;
      std::memcpy(&sockets.emplace_back(), &buffer[at + sizeof header], sizeof(inet_diag_msg));
      if (!dump) return sockets;
    }
  }
}

}  // namespace agentuser::gateway::ports
