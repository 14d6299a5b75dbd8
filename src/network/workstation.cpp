#include "network/workstation.h"

#include <ifaddrs.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace agentuser {
namespace {

constexpr unsigned kV6SubnetPrefix = 64;
constexpr int kMaxResolvConfLinks = 8;

unsigned prefix_of_mask(const IpAddress& mask) {
  unsigned prefix = 0;
  for (const std::uint8_t byte : mask.bytes()) prefix += static_cast<unsigned>(std::popcount(byte));
  return prefix;
}

}  // namespace

std::optional<IpAddress> address_of(const sockaddr* address) {
  if (address != nullptr && address->sa_family == AF_INET) {
    return IpAddress::from_v4(&reinterpret_cast<const sockaddr_in*>(address)->sin_addr);
  }
  if (address != nullptr && address->sa_family == AF_INET6) {
    return IpAddress::from_v6(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
  }
  return std::nullopt;
}

IpRanges attached_ranges() {
  ifaddrs* list = nullptr;
  check(getifaddrs(&list), "list the workstation's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owned(list, freeifaddrs);
  IpRanges ranges;
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    const auto address = address_of(entry->ifa_addr);
    if (!address) continue;
    const auto mask = address_of(entry->ifa_netmask);
    unsigned prefix = mask ? prefix_of_mask(*mask) : address->bits();
    // DHCPv6 hands out a /128, though the neighbours share its /64.
    if (!address->is_v4() && (entry->ifa_flags & IFF_LOOPBACK) == 0) {
      prefix = std::min(prefix, kV6SubnetPrefix);
    }
    ranges.emplace_back(*address, prefix);
    if ((entry->ifa_flags & IFF_POINTOPOINT) != 0) {
      if (const auto peer = address_of(entry->ifa_dstaddr)) ranges.emplace_back(*peer);
    }
  }
  return subtract(ranges, {});
}

IpRanges resolver_addresses() {
  IpRanges resolvers;
  for (const std::string& line : split(read_file_if_present(kResolvConf).value_or(""), '\n')) {
    const std::vector<std::string> parts = words(line);
    if (parts.size() < 2 || parts[0] != "nameserver") continue;
    const auto address = IpAddress::parse(parts[1].substr(0, parts[1].find_first_of("%#;")));
    if (address) resolvers.emplace_back(*address);
  }
  return resolvers;
}

IpRanges addresses_of_host(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &list) != 0) return {};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(list, freeaddrinfo);
  IpRanges ranges;
  for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
    if (const auto address = address_of(entry->ai_addr)) ranges.emplace_back(*address);
  }
  return ranges;
}

Fd open_address_monitor() {
  Fd monitor(check(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE),
                   "open a routing socket"));
  const sockaddr_nl groups{.nl_family = AF_NETLINK,
                           .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
  check(bind(monitor.get(), reinterpret_cast<const sockaddr*>(&groups), sizeof groups),
        "watch the workstation's addresses");
  return monitor;
}

bool drain_notifications(int fd) {
  std::array<char, 4096> discarded{};
  bool any = false;
  // ENOBUFS says that some were lost.
  while (read(fd, discarded.data(), discarded.size()) > 0 || errno == ENOBUFS) any = true;
  return any;
}

NetworkWatch::NetworkWatch()
    : addresses_(open_address_monitor()),
      files_(check(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "watch", kResolvConf)),
      poll_(check(epoll_create1(EPOLL_CLOEXEC), "watch the network")) {
  for (const int source : {addresses_.get(), files_.get()}) {
    epoll_event event{.events = EPOLLIN};
    check(epoll_ctl(poll_.get(), EPOLL_CTL_ADD, source, &event), "watch the network");
  }
  changed();
}

bool NetworkWatch::changed() {
  drain_notifications(addresses_.get());
  drain_notifications(files_.get());
  watch_resolv_conf();
  const IpRanges attached_before = std::exchange(attached_, attached_ranges());
  const IpRanges resolvers_before = std::exchange(resolvers_, resolver_addresses());
  return attached_ != attached_before || resolvers_ != resolvers_before;
}

/// The file is replaced by renaming and is often a symlink, so this watches the directory of each
/// link on the way. One that does not exist yet is tried again at the next change.
void NetworkWatch::watch_resolv_conf() {
  std::string path = kResolvConf;
  for (int link = 0; link < kMaxResolvConfLinks; ++link) {
    const std::string directory = path.substr(0, path.rfind('/') + 1);
    inotify_add_watch(files_.get(), directory.c_str(),
                      IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_TO | IN_MASK_ADD);
    std::array<char, PATH_MAX> target{};
    if (readlink(path.c_str(), target.data(), target.size() - 1) <= 0) break;
    path = target[0] == '/' ? target.data() : directory + target.data();
  }
  // The file itself may be a mount, whose writes its directory does not see.
  inotify_add_watch(files_.get(), kResolvConf, IN_CLOSE_WRITE | IN_MASK_ADD);
}

}  // namespace agentuser
