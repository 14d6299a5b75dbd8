#include "gateway/access.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace agentuser {
namespace {

using namespace gateway;

Verdict verdict_of(const GatewayConfig& config, const std::string& name, const std::string& address,
                   std::uint16_t port) {
  return Access(config).judge({name, ip(address), port}, parse_ranges({"192.0.2.0/24"}));
}

TEST(Access, ABareNameMeansTheWebPorts) {
  const GatewayConfig config{.allow = {"example.org"}};
  EXPECT_TRUE(verdict_of(config, "example.org", "198.51.100.1", 80).allowed);
  EXPECT_TRUE(verdict_of(config, "example.org", "198.51.100.1", 443).allowed);
  EXPECT_EQ(verdict_of(config, "example.org", "198.51.100.1", 22).rule, "example.org:22");
  EXPECT_FALSE(verdict_of(config, "", "198.51.100.1", 443).allowed);
}

TEST(Access, OnlyTheOwnersRuleForAnAddressOpensALocalOne) {
  for (const char* address : {"10.1.2.3", "169.254.1.1", "192.0.2.20", "fe80::1"}) {
    GatewayConfig config{.allowlist = false,
                         .allow = {"example.org", "0.0.0.0/0", "::/0"},
                         .preset_hosts = {address}};
    EXPECT_THAT(verdict_of(config, "example.org", address, 443).reason,
                testing::HasSubstr("resolves to the local address"));
    config.allow.emplace_back(address);
    EXPECT_TRUE(verdict_of(config, "example.org", address, 443).allowed);
    config.local_allow = {{"172.16.0.0/12"}};
    EXPECT_THAT(verdict_of(config, "example.org", address, 443).reason,
                testing::HasSubstr("policy"));
  }
}

TEST(Access, ARangeWiderThanTheAttachedSubnetDoesNotOpenIt) {
  EXPECT_FALSE(verdict_of({.allow = {"192.0.2.0/23"}}, "", "192.0.2.20", 22).allowed);
  EXPECT_TRUE(verdict_of({.allow = {"192.0.2.0/23"}}, "", "192.0.3.20", 22).allowed);
  EXPECT_TRUE(verdict_of({.allow = {"192.0.2.0/25"}}, "", "192.0.2.20", 22).allowed);
}

TEST(Access, ADeniedAddressIsDeniedInItsIpv6Forms) {
  const GatewayConfig config{.allowlist = false, .deny = {"198.51.100.1"}};
  for (const char* text : {"::ffff:198.51.100.1", "64:ff9b::198.51.100.1", "2002:c633:6401::1"}) {
    EXPECT_FALSE(verdict_of(config, "", text, 443).allowed) << text;
  }
  EXPECT_TRUE(verdict_of(config, "", "64:ff9b::198.51.100.2", 443).allowed);
}

TEST(Access, ALookupNeedsARuleForItsName) {
  const Access access({.allow = {"*.example.org:22", "198.51.100.0/24"},
                       .deny = {"paste.example.org", "git.example.org:23"}});
  EXPECT_TRUE(access.judge_lookup("git.example.org").allowed);
  EXPECT_FALSE(access.judge_lookup("paste.example.org").allowed);
  EXPECT_EQ(access.judge_lookup("example.net").rule, "example.net");
}

TEST(Access, AProviderNeedsNoRuleButObeysDenials) {
  const Destination provider{"api.example.org", ip("198.51.100.1"), 443, true};
  EXPECT_TRUE(Access({}).judge(provider, {}).allowed);
  EXPECT_FALSE(Access({.deny = {"*.example.org"}}).judge(provider, {}).allowed);
  EXPECT_FALSE(Access({}).judge({"api.example.org", ip("10.0.0.1"), 443, true}, {}).allowed);
}

TEST(Access, DenialWinsAllowingNeverDeniesAndTheSuggestedRuleWorks) {
  const std::vector<std::string> rules{
      "example.org",     "*.example.org", "a.example.org:22", "example.net:*", "10.0.0.0/8",
      "198.51.100.1:80", "0.0.0.0/0:22",  "localhost:8080",   "2001:db8::/32", "192.0.2.20"};
  const std::vector<std::string> names{"", "example.org", "a.example.org", "example.net"};
  const std::vector<std::string> addresses{"198.51.100.1", "10.1.2.3",  "192.0.2.20",       "::1",
                                           "2001:db8::1",  "127.0.0.1", "64:ff9b::10.1.2.3"};
  const std::vector<std::uint16_t> ports{22, 80, 443, 8080};
  Dice dice;
  int suggestions = 0;
  for (int round = 0; round < 2000; ++round) {
    GatewayConfig config{.allowlist = dice.below(3) != 0};
    for (std::size_t n = dice.below(4); n > 0; --n) config.allow.push_back(dice.pick(rules));
    for (std::size_t n = dice.below(2); n > 0; --n) config.deny.push_back(dice.pick(rules));
    const std::string name = dice.pick(names);
    const std::string address = dice.pick(addresses);
    const std::uint16_t port = dice.pick(ports);
    const Verdict verdict = verdict_of(config, name, address, port);

    config.allow.push_back(verdict.rule.empty() ? dice.pick(rules) : verdict.rule);
    suggestions += verdict.rule.empty() ? 0 : 1;
    ASSERT_EQ(verdict_of(config, name, address, port).allowed,
              verdict.allowed || !verdict.rule.empty())
        << round;
    config.deny.push_back(name.empty() ? host_and_port(address, port) : name);
    ASSERT_FALSE(verdict_of(config, name, address, port).allowed) << round;
  }
  EXPECT_GT(suggestions, 500);
}

}  // namespace
}  // namespace agentuser
