// Hearing that the workstation's place in the network may have changed.
#pragma once

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "lib/base/error.h"
#include "lib/base/fd.h"

namespace agentuser::net {

inline constexpr char kResolvConf[] = "/etc/resolv.conf";

/// A socket that becomes readable when an address is added or removed.
inline Fd open_address_monitor() {
  Fd monitor(check(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE),
                   "open a routing socket"));
  const sockaddr_nl groups{.nl_family = AF_NETLINK,
                           .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
  check(::bind(monitor.get(), reinterpret_cast<const sockaddr*>(&groups), sizeof groups),
        "watch the workstation's addresses");
  return monitor;
}

/// Discards what is waiting on a non-blocking descriptor, and says whether there was anything.
inline bool drain_notifications(int fd) {
  std::array<char, 4096> discarded{};
  bool any = false;
  // ENOBUFS says that some were lost.
  for (;; any = true) {
    const ssize_t size = ::read(fd, discarded.data(), discarded.size());
    if (size == 0 || (size < 0 && errno != ENOBUFS)) return any;
  }
}

}  // namespace agentuser::net
