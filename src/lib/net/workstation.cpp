#include "lib/net/workstation.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/inotify.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <memory>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/net/address_monitor.h"

namespace agentuser::net {
namespace {

constexpr unsigned kV6SubnetPrefix = 64;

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

}  // namespace agentuser::net
