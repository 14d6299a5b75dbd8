// The answers that the sandbox was given, which tell what name a connection to an address is for.
#pragma once

#include "lib/base/fd.h"
#include "lib/net/address.h"

namespace agentuser::gateway {

class AddressBook {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Starts from the file and adds to it, because clients keep their answers over a restart.
  AddressBook(Fd file, Time now);

  /// Call it again at each use: an entry lapses, and the least recent makes room for a new one.
  void remember(const std::string& name, const net::IpAddress& address, Time now);
  /// These two give the most recent first.
  [[nodiscard]] std::vector<std::string> names_of(const net::IpAddress& address, Time now) const;
  [[nodiscard]] std::vector<net::IpAddress> addresses_of(const std::string& name, Time now) const;

 private:
  struct Entry {
    net::IpAddress address;
    std::string name;
    Time used;
  };

  /// False if the pair was known.
  bool insert(const std::string& name, const net::IpAddress& address, Time now);
  void rewrite_file();

  Fd file_;
  std::size_t lines_ = 0;
  /// The least recent first.
  std::vector<Entry> entries_;
};

/// The answer for a name that only the upstream proxy can look up, or that the owner has yet to
/// allow. It is reserved, and so local: nothing ever dials it.
net::IpAddress stand_in_address(const std::string& name);

}  // namespace agentuser::gateway
