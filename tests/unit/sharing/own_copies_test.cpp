// What passes between the owner's files and the agent's private copies of them.
#include <gmock/gmock.h>

#include <random>

#include "owner/git/config_merge.h"
#include "owner/keeper/private_copies.h"

namespace agentuser::owner {
namespace {

using git::GitConfig;
using git::GitSetting;
using testing::ElementsAre;
using testing::IsEmpty;

GitConfig random_config(std::mt19937& random) {
  const std::array keys{"branch.a.remote", "branch.a.merge",      "branch.b.remote",
                        "branch.b.merge",  "branch.a.pushremote", "remote.origin.url",
                        "remote.fork.url", "core.pager",          "branch.remote"};
  const std::array values{"origin",       "fork",           ".",     "ext::sh",
                          "refs/heads/a", "refs/heads/a b", "--help"};
  GitConfig config;
  for (const char* key : keys) {
    for (auto count = random() % 8; count > 1; count /= 4)
      config.push_back({key, values.at(random() % values.size())});
  }
  return config;
}

GitConfig with_key(GitConfig config, const std::string& key) {
  std::erase_if(config, [&](const GitSetting& setting) { return setting.key != key; });
  return config;
}

TEST(OwnConfiguration, OnlyTrackingOfTheOwnersRemotesEverPasses) {
  std::mt19937 random(1);
  int passed = 0;
  for (int round = 0; round < 5000; ++round) {
    const GitConfig owners = random_config(random);
    for (const auto& [key, value] : git::tracking_changes(owners, random_config(random))) {
      ASSERT_THAT(key, testing::MatchesRegex(R"(branch\.[ab]\.(remote|merge))"));
      if (value && key.ends_with("remote"))
        ASSERT_THAT(with_key(owners, "remote." + *value + ".url"), testing::Not(IsEmpty()));
      if (value && key.ends_with("merge")) ASSERT_EQ(value, "refs/heads/a");
      ++passed;
    }
  }
  EXPECT_GT(passed, 100);
}

TEST(OwnConfiguration, EachKeyIsTheOwnersIfTheyChangedItAndOtherwiseTheAgents) {
  std::mt19937 random(2);
  for (int round = 0; round < 1000; ++round) {
    const std::array sides{random_config(random), random_config(random), random_config(random)};
    const auto& [base, owners, agents] = sides;
    const GitConfig merged = git::merge_owners_changes(base, owners, agents);
    for (const char* key : {"core.pager", "remote.origin.url"}) {
      ASSERT_EQ(with_key(merged, key),
                with_key(with_key(base, key) == with_key(owners, key) ? agents : owners, key));
    }
  }
}

TEST(OwnConfiguration, RemovingARemoteLeavesTheOwnersTracking) {
  const GitConfig remote{{"remote.origin.url", "/x"}};
  const GitConfig owners{
      remote[0], {"branch.a.remote", "origin"}, {"branch.a.merge", "refs/heads/a"}};
  EXPECT_THAT(git::tracking_changes(owners, {}), IsEmpty());
  EXPECT_THAT(git::tracking_changes(owners, remote),
              ElementsAre(GitSetting{"branch.a.remote"}, GitSetting{"branch.a.merge"}));
}

TEST(OwnConfiguration, TrackingLeavesTheOwnersCommentsAlone) {
  EXPECT_EQ(git::with_changes("# Mine.\n", {{"branch.a.remote", "origin"}}),
            "# Mine.\n[branch \"a\"]\n\tremote = origin\n");
}

TEST(OwnSettings, KeepWhatBothSidesAddedAndLoseWhatTheOwnerRemoved) {
  const auto json = [](const char* text) { return Json::parse(text); };
  EXPECT_EQ(keeper::merge_owners_json(
                json(R"({"p": {"allow": ["a", "b"]}, "model": "x", "old": 1})"),
                json(R"({"p": {"allow": ["a", "c"], "deny": ["d"]}, "model": "x"})"),
                json(R"({"p": {"allow": ["a", "b", "e"]}, "model": "y", "old": 1})")),
            json(R"({"p": {"allow": ["a", "c", "e"], "deny": ["d"]}, "model": "y"})"));
}

}  // namespace
}  // namespace agentuser::owner
