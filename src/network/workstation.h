// The workstation's place in the network, which changes as it moves or joins a VPN.
#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

#include "base/fd.h"
#include "network/address.h"

namespace agentuser {

inline constexpr char kResolvConf[] = "/etc/resolv.conf";

/// Empty for a null pointer or another family.
std::optional<IpAddress> address_of(const sockaddr* address);

/// The workstation's own addresses, and the subnets that it is attached to.
IpRanges attached_ranges();
/// The name servers of /etc/resolv.conf.
IpRanges resolver_addresses();
/// Asks NSS, and blocks. Empty if the lookup fails.
IpRanges addresses_of_host(const std::string& host);

/// A socket that becomes readable when an address is added or removed.
Fd open_address_monitor();
/// Discards what is waiting on a non-blocking descriptor, and says whether there was anything.
bool drain_notifications(int fd);

/// Tells when attached_ranges() or resolver_addresses() would give another answer.
class NetworkWatch {
 public:
  NetworkWatch();

  /// Readable when it is worth calling changed().
  [[nodiscard]] int fd() const { return poll_.get(); }
  /// Does not block, and clears fd().
  bool changed();

 private:
  void watch_resolv_conf();

  Fd addresses_;
  Fd files_;
  Fd poll_;
  IpRanges attached_;
  IpRanges resolvers_;
};

}  // namespace agentuser
