#pragma once

#include <cstddef>
#include <random>
#include <string>

#include "lib/net/address.h"

namespace agentuser {

using namespace net;

inline IpAddress ip(const std::string& text) { return IpAddress::parse(text).value(); }

/// Seeded, so that a failure repeats.
class Dice {
 public:
  std::size_t below(std::size_t limit) { return engine_() % limit; }

  template <typename List>
  auto pick(const List& list) {
    return list[below(list.size())];
  }

  /// With a few bytes changed, and sometimes cut short.
  std::string damaged(std::string bytes) {
    for (std::size_t n = below(4); n > 0; --n) {
      bytes[below(bytes.size())] = static_cast<char>(below(256));
    }
    return below(4) == 0 ? bytes.substr(0, below(bytes.size())) : bytes;
  }

 private:
  std::mt19937_64 engine_{4};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

}  // namespace agentuser
