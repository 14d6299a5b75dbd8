#include "lib/net/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::net {
namespace {

constexpr unsigned kMappedPrefix = 96;

void append_remainder(const IpRange& range, const IpRanges& holes, IpRanges& result) {
  IpRanges inside;
  for (const IpRange& hole : holes) {
    if (hole.contains(range)) return;
    if (range.contains(hole)) inside.push_back(hole);
  }
  if (inside.empty()) {
    result.push_back(range);
    return;
  }
  for (const IpRange& half : range.halves()) append_remainder(half, inside, result);
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string terminated(text);
  std::array<std::uint8_t, 16> bytes{};
  if (inet_pton(AF_INET, terminated.c_str(), bytes.data()) == 1) return from_v4(bytes.data());
  if (inet_pton(AF_INET6, terminated.c_str(), bytes.data()) == 1) return from_v6(bytes.data());
  return std::nullopt;
}

IpAddress IpAddress::from_v4(const void* bytes) {
  IpAddress address;
  std::memcpy(address.bytes_.data(), bytes, 4);
  return address;
}

IpAddress IpAddress::from_v6(const void* bytes) {
  static constexpr std::array<std::uint8_t, 12> kMapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  IpAddress address;
  address.v6_ = true;
  std::memcpy(address.bytes_.data(), bytes, address.bytes_.size());
  if (std::equal(kMapped.begin(), kMapped.end(), address.bytes_.begin())) {
    return from_v4(&address.bytes_[kMapped.size()]);
  }
  return address;
}

bool IpAddress::is_loopback() const {
  static const IpRanges kLoopback = parse_ranges({"127.0.0.0/8", "::1"});
  return any_contains(kLoopback, *this);
}

std::optional<IpAddress> IpAddress::embedded_v4() const {
  static const IpRanges kNat64 = parse_ranges({"64:ff9b::/96"});
  static const IpRanges k6to4 = parse_ranges({"2002::/16"});
  if (any_contains(kNat64, *this)) return from_v4(&bytes_[12]);
  if (any_contains(k6to4, *this)) return from_v4(&bytes_[2]);
  return std::nullopt;
}

std::string IpAddress::str() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(v6_ ? AF_INET6 : AF_INET, bytes_.data(), text.data(), text.size());
  return text.data();
}

IpRange::IpRange(const IpAddress& address, unsigned prefix)
    : first_(address), prefix_(std::min(prefix, address.bits())) {
  unsigned left = prefix_;
  for (std::uint8_t& byte : first_.bytes_) {
    const unsigned kept = std::min(left, 8U);
    byte &= static_cast<std::uint8_t>(0xff00U >> kept);
    left -= kept;
  }
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto address = IpAddress::parse(text.substr(0, slash));
  if (!address) return std::nullopt;
  if (slash == std::string_view::npos) return IpRange(*address);
  auto prefix = parse_integer<unsigned>(text.substr(slash + 1));
  if (!prefix) return std::nullopt;
  if (address->is_v4() && text.find(':') != std::string_view::npos) {
    if (*prefix < kMappedPrefix) return std::nullopt;
    *prefix -= kMappedPrefix;
  }
  if (*prefix > address->bits()) return std::nullopt;
  return IpRange(*address, *prefix);
}

bool IpRange::contains(const IpAddress& address) const {
  return IpRange(address, prefix_).first_ == first_;
}

bool IpRange::contains(const IpRange& other) const {
  return other.prefix_ >= prefix_ && contains(other.first_);
}

std::array<IpRange, 2> IpRange::halves() const {
  IpAddress upper = first_;
  upper.bytes_.at(prefix_ / 8) |= static_cast<std::uint8_t>(0x80U >> (prefix_ % 8));
  return {IpRange(first_, prefix_ + 1), IpRange(upper, prefix_ + 1)};
}

std::string IpRange::str() const { return first_.str() + "/" + std::to_string(prefix_); }

IpRanges parse_ranges(const std::vector<std::string>& texts) {
  IpRanges ranges;
  for (const std::string& text : texts) {
    const auto range = IpRange::parse(trim(text));
    if (!range) {
      throw Error("'" + printable(text) + "' is not an address or a range",
                  "write it like 10.1.2.3, 10.1.0.0/16 or fd00::/8", ErrorKind::kInvalid);
    }
    ranges.push_back(*range);
  }
  return ranges;
}

bool any_contains(const IpRanges& ranges, const IpAddress& address) {
  return std::ranges::any_of(ranges, [&](const IpRange& range) { return range.contains(address); });
}

IpRanges subtract(IpRanges ranges, const IpRanges& holes) {
  // In this order a range comes before all that it contains.
  std::sort(ranges.begin(), ranges.end());
  IpRanges result;
  const IpRange* outer = nullptr;
  for (const IpRange& range : ranges) {
    if (outer != nullptr && outer->contains(range)) continue;
    outer = &range;
    append_remainder(range, holes, result);
  }
  return result;
}

const IpRanges& fixed_local_ranges() {
  static const IpRanges kRanges = parse_ranges({
      "0.0.0.0/8",       // Linux takes 0.0.0.0 to mean this machine.
      "10.0.0.0/8",      // Private.
      "100.64.0.0/10",   // CGNAT, and overlay networks.
      "127.0.0.0/8",     // Loopback.
      "169.254.0.0/16",  // Link-local.
      "172.16.0.0/12",   // Private.
      "192.0.0.0/24",    // Protocol assignments.
      "192.168.0.0/16",  // Private.
      "224.0.0.0/3",     // Multicast, reserved and broadcast.
      "::/96",           // Unspecified, loopback and IPv4-compatible.
      "64:ff9b:1::/48",  // A site's own NAT64.
      "2001::/32",       // Teredo, which tunnels to any IPv4 address.
      "fc00::/7",        // Unique local.
      "fe80::/9",        // Link-local and site-local.
      "ff00::/8",        // Multicast.
  });
  return kRanges;
}

bool is_local(const IpAddress& address, const IpRanges& attached) {
  if (any_contains(fixed_local_ranges(), address) || any_contains(attached, address)) return true;
  const auto embedded = address.embedded_v4();
  return embedded && is_local(*embedded, attached);
}

std::string host_and_port(std::string_view host, std::uint16_t port) {
  const std::string text(host);
  const bool bracket = host.find(':') != std::string_view::npos;
  return (bracket ? "[" + text + "]" : text) + ":" + std::to_string(port);
}

}  // namespace agentuser::net
