#include "lib/net/address.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "lib/net/workstation.h"
#include "planner/address_filter.h"
#include "samples.h"

namespace agentuser {
namespace {

using namespace planner;

TEST(Address, KnowsWhatIsLocalInEveryForm) {
  for (const char* text :
       {"127.0.0.1",       "127.9.9.9",        "0.0.0.0",     "10.0.0.1",
        "172.31.255.255",  "192.168.1.1",      "169.254.1.1", "100.64.0.1",
        "224.0.0.1",       "255.255.255.255",  "::",          "::1",
        "fe80::1",         "fec0::1",          "fd00::1",     "ff02::1",
        "::ffff:10.0.0.1", "::ffff:7f00:1",    "::10.0.0.1",  "64:ff9b::169.254.1.1",
        "64:ff9b:1::1",    "2002:c0a8:101::1", "2001:0:1::1"}) {
    EXPECT_TRUE(is_local(ip(text))) << text;
  }
  for (const char* text : {"198.51.100.1", "172.32.0.0", "100.128.0.0", "2001:db8::1",
                           "::ffff:198.51.100.1", "64:ff9b::198.51.100.1", "2002:c633:6401::1"}) {
    EXPECT_FALSE(is_local(ip(text))) << text;
  }
}

TEST(Address, AnAttachedPublicSubnetIsLocal) {
  const IpRanges campus = parse_ranges({"192.0.2.10/24"});
  EXPECT_TRUE(is_local(ip("192.0.2.200"), campus));
  EXPECT_TRUE(is_local(ip("64:ff9b::192.0.2.200"), campus));
  EXPECT_FALSE(is_local(ip("192.0.3.1"), campus));
}

TEST(Address, ARangeHoldsOneFamily) {
  EXPECT_FALSE(any_contains(parse_ranges({"::/0"}), ip("10.0.0.1")));
  EXPECT_FALSE(any_contains(parse_ranges({"0.0.0.0/0"}), ip("::1")));
  EXPECT_EQ(parse_ranges({"::ffff:10.1.2.3/104"}).front().str(), "10.0.0.0/8");
}

TEST(Address, SubtractionLeavesEachRemainingAddressInExactlyOneRange) {
  Dice dice;
  for (int round = 0; round < 300; ++round) {
    const bool v4 = round % 2 == 0;
    const auto nth = [&](std::size_t n) {
      std::array<std::uint8_t, 16> bytes{0x20, 0x01};
      bytes[v4 ? 3 : 15] = static_cast<std::uint8_t>(n);
      return v4 ? IpAddress::from_v4(bytes.data()) : IpAddress::from_v6(bytes.data());
    };
    const auto some_ranges = [&] {
      IpRanges ranges;
      for (std::size_t n = dice.below(6); n > 0; --n) {
        const IpAddress address = nth(dice.below(256));
        ranges.emplace_back(address, address.bits() - dice.below(9));
      }
      return ranges;
    };
    const IpRanges ranges = some_ranges();
    const IpRanges holes = some_ranges();
    const IpRanges rest = subtract(ranges, holes);
    for (std::size_t n = 0; n < 256; ++n) {
      const bool remains = any_contains(ranges, nth(n)) && !any_contains(holes, nth(n));
      const auto holds = [&](const IpRange& range) { return range.contains(nth(n)); };
      ASSERT_EQ(std::ranges::count_if(rest, holds), remains ? 1 : 0) << round << " " << n;
    }
  }
}

TEST(AddressFilter, HostModeOpensLoopbackResolversAndWhatIsAllowed) {
  const IpRanges denied = parse_ranges(host_mode_denied_ranges(
      {"10.201.2.3:5432", "0.0.0.0/0", "example.org"}, {"198.51.100.0/24"}));
  for (const char* text : {"10.201.2.4", "169.254.77.1", "fe80::77", "64:ff9b::10.9.9.9",
                           "2002:c633:6407::1", "198.51.100.7"}) {
    EXPECT_TRUE(any_contains(denied, ip(text))) << text;
  }
  for (const char* text : {"10.201.2.3", "127.0.0.2", "::1"}) {
    EXPECT_FALSE(any_contains(denied, ip(text))) << text;
  }
  for (const IpRange& resolver : resolver_addresses()) {
    EXPECT_FALSE(any_contains(denied, resolver.first()));
  }
}

TEST(AddressFilter, ThePolicyBoundsWhatHostModeOpens) {
  const IpRanges denied = parse_ranges(
      host_mode_denied_ranges({"10.201.0.0/16"}, {}, std::vector<std::string>{"10.201.2.0/24"}));
  EXPECT_FALSE(any_contains(denied, ip("10.201.2.3")));
  EXPECT_TRUE(any_contains(denied, ip("10.201.3.3")));
}

TEST(AddressFilter, TheGatewayMayReachItsProxyButNoPresetsLocalHost) {
  const IpRanges denied = parse_ranges(gateway_denied_ranges(
      {.preset_hosts = {"10.201.0.9"}, .upstream_proxy = "http://10.201.0.8:3128"}));
  EXPECT_FALSE(any_contains(denied, ip("10.201.0.8")));
  EXPECT_TRUE(any_contains(denied, ip("10.201.0.9")));
}

}  // namespace
}  // namespace agentuser
