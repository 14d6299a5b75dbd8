// Remembers the DNS answers that the sandbox was given, to tell which name a connection to an
// address is meant for.
#pragma once

#include "lib/base/fd.h"
#include "lib/net/address.h"

namespace agentuser::gateway {

class AddressBook {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Loads the file and appends to it, because clients keep their DNS answers when the gateway
  /// restarts.
  AddressBook(Fd file, Time now);

  /// Call this again at each use: entries expire, and a full book drops the least recently used.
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

  /// Returns false if the book had this name and address already.
  bool insert(const std::string& name, const net::IpAddress& address, Time now);
  void rewrite_file();

  Fd file_;
  std::size_t lines_ = 0;
  /// The least recent first.
  std::vector<Entry> entries_;
};

/// The address to answer with for a name that only the upstream proxy can look up, or that the
/// owner has yet to allow. It lies in a reserved range, which counts as local, so the gateway never
/// dials it.
net::IpAddress stand_in_address(const std::string& name);

}  // namespace agentuser::gateway
