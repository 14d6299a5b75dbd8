// Sockets of a sandbox's network, for a gateway that lives outside it. The sandbox's pid 1 makes
// them, which takes no privilege and keeps them clear of the gateway's own address filter.
#pragma once

#include "lib/base/fd.h"

namespace agentuser::inline protocol {

/// As a domain, this asks for the descriptor of root/init/listener_events.h instead of a socket.
inline constexpr int kListenerEvents = -1;

/// Asks over `source` for socket(domain, type, protocol): TCP, UDP, a Unix stream or
/// NETLINK_SOCK_DIAG. The result is non-blocking.
Fd request_socket(int source, int domain, int type, int protocol);

/// Answers one request. False when the peer has gone.
bool serve_socket_request(int peer, const Fd& listener_events = {});

}  // namespace agentuser::inline protocol
