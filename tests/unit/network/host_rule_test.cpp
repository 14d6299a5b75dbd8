#include "lib/net/host_rule.h"

#include <gmock/gmock.h>

#include "lib/base/error.h"
#include "samples.h"

namespace agentuser {
namespace {

const std::vector<std::pair<std::string, std::string>> kSpellings{
    {" Example.ORG. ", "example.org"},
    {"*.example.org:8443", "*.example.org:8443"},
    {".example.org", "*.example.org"},
    {"example.org:*", "example.org:*"},
    {"example.org/docs", "example.org"},
    {"HTTPS://user:pw@Example.org/a?b#c", "example.org"},
    {"http://example.org:8080/", "example.org:8080"},
    {"git+ssh://git@example.org/a.git", "example.org:22"},
    {"git@example.org:team/a.git", "example.org:22"},
    {"https://10.1.2.3/", "10.1.2.3:443"},
    {"10.1.2.3/16", "10.1.0.0/16"},
    {"10.1.0.0/16:5432", "10.1.0.0/16:5432"},
    {"10.1.2.3:*", "10.1.2.3"},
    {"FD00:0::1", "fd00::1"},
    {"[fd00::1]:443", "[fd00::1]:443"},
    {"[fd00::/8]:22", "[fd00::/8]:22"},
    {"[::ffff:10.1.2.3]:22", "10.1.2.3:22"},
    {"http://127.0.0.1:11434/v1", "localhost:11434"},
    {"[::1]:11434", "localhost:11434"},
};

TEST(HostRule, UnderstandsWhatPeopleType) {
  for (const auto& [typed, canonical] : kSpellings) {
    EXPECT_EQ(HostRule::parse(typed).str(), canonical) << typed;
  }
}

TEST(HostRule, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "neither a name"},          {"*", "'*' can only begin"},
      {"a.*.org", "'*' can only"},     {"a b", "neither a name"},
      {"a..org", "neither a name"},    {"10.1.2", "neither a name"},
      {"10.0.0.0/33", "neither"},      {"example.org:0", "from 1 to 65535"},
      {"example.org:70000", "from 1"}, {"[fd00::1", "brackets"},
      {"bücher.example", "xn--"},      {"gopher://example.org", "needs its port"},
      {"localhost:*", "one port"},     {std::string(5000, 'a'), "too long"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { HostRule::parse(mistake.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(mistake.second)));
  }
}

TEST(HostRule, KeepsAUrlsPasswordOutOfItsError) {
  EXPECT_THAT([] { HostRule::parse("https://ada:hunter2@a b/"); },
              testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr("hunter2"))));
}

TEST(HostRule, WhateverParsesComesBackFromItsCanonicalText) {
  Dice dice;
  int parsed = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = dice.pick(kSpellings).first;
    text[dice.below(text.size())] = dice.pick(std::string("a1.:/*[]@-"));
    std::optional<HostRule> rule;
    try {
      rule = HostRule::parse(text);
    } catch (const Error&) {
      continue;
    }
    ++parsed;
    ASSERT_EQ(HostRule::parse(rule->str()), *rule) << text;
  }
  EXPECT_GT(parsed, 1000);
}

TEST(HostRule, AWildcardMatchesWholeLabelsBelowItsDomain) {
  const HostRule rule = HostRule::parse("*.example.org");
  EXPECT_TRUE(rule.matches("a.example.org"));
  EXPECT_TRUE(rule.matches("a.b.example.org"));
  EXPECT_FALSE(rule.matches("example.org"));
  EXPECT_FALSE(rule.matches("notexample.org"));
  EXPECT_FALSE(rule.matches("a.example.org.example.net"));
}

TEST(HostRule, ThePolicyBoundsLocalRulesOnly) {
  const std::vector<std::string> bound{"10.1.0.0/17", "10.1.128.0/17"};
  for (const char* text : {"10.1.2.3:5432", "10.1.0.0/16", "example.org", "198.51.100.1"}) {
    EXPECT_TRUE(HostRule::parse(text).is_permitted_by(bound)) << text;
  }
  for (const char* text : {"10.2.0.1", "10.0.0.0/8", "localhost:11434", "fe80::1"}) {
    EXPECT_FALSE(HostRule::parse(text).is_permitted_by(bound)) << text;
  }
}

}  // namespace
}  // namespace agentuser
