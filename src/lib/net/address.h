// IP addresses, ranges of them, and which of them are local.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace agentuser::net {

/// IPv4 or IPv6. An IPv4-mapped address becomes IPv4 on the way in, so no check can miss it.
class IpAddress {
 public:
  IpAddress() = default;
  static std::optional<IpAddress> parse(std::string_view text);
  /// From the 4 or 16 bytes of an in_addr or in6_addr.
  static IpAddress from_v4(const void* bytes);
  static IpAddress from_v6(const void* bytes);

  [[nodiscard]] bool is_v4() const { return !v6_; }
  [[nodiscard]] unsigned bits() const { return v6_ ? 128 : 32; }
  /// In network order; bits() / 8 of them count.
  [[nodiscard]] const std::array<std::uint8_t, 16>& bytes() const { return bytes_; }
  [[nodiscard]] bool is_loopback() const;
  /// The IPv4 address that a NAT64 or 6to4 address leads to.
  [[nodiscard]] std::optional<IpAddress> embedded_v4() const;
  [[nodiscard]] std::string str() const;

  auto operator<=>(const IpAddress&) const = default;  // NOLINT(*-use-nullptr): false alarm

 private:
  friend class IpRange;

  bool v6_ = false;
  std::array<std::uint8_t, 16> bytes_{};
};

/// The addresses of one family that share a prefix.
class IpRange {
 public:
  /// Clears the bits after the prefix.
  IpRange(const IpAddress& address, unsigned prefix);
  explicit IpRange(const IpAddress& address) : IpRange(address, address.bits()) {}
  /// "10.0.0.0/8", or one address.
  static std::optional<IpRange> parse(std::string_view text);

  [[nodiscard]] const IpAddress& first() const { return first_; }
  [[nodiscard]] unsigned prefix() const { return prefix_; }
  [[nodiscard]] bool is_single() const { return prefix_ == first_.bits(); }
  [[nodiscard]] bool contains(const IpAddress& address) const;
  [[nodiscard]] bool contains(const IpRange& other) const;
  /// The lower and the upper half of a range that is not single.
  [[nodiscard]] std::array<IpRange, 2> halves() const;
  /// Always with the prefix length.
  [[nodiscard]] std::string str() const;

  auto operator<=>(const IpRange&) const = default;  // NOLINT(*-use-nullptr): false alarm

 private:
  IpAddress first_;
  unsigned prefix_;
};

using IpRanges = std::vector<IpRange>;

/// Throws, naming the text that is not a range.
IpRanges parse_ranges(const std::vector<std::string>& texts);
bool any_contains(const IpRanges& ranges, const IpAddress& address);
/// The addresses in `ranges` and not in `holes`, sorted and without overlap.
IpRanges subtract(IpRanges ranges, const IpRanges& holes);

/// What is local on every machine: loopback, private, link-local, CGNAT, multicast and reserved.
const IpRanges& fixed_local_ranges();
/// `attached` is the workstation's own addresses and subnets.
bool is_local(const IpAddress& address, const IpRanges& attached = {});

/// "host:port", with brackets round an IPv6 address.
std::string host_and_port(std::string_view host, std::uint16_t port);

}  // namespace agentuser::net
