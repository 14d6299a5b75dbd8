#include <random>

#include "lib/base/files.h"
#include "lib/settings/quantities.h"
#include "lib/settings/schema.h"
#include "support.h"

namespace agentuser::settings {
namespace {

class SettingsProperty : public testing::Test {
 protected:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::string amount(std::uint64_t least, const std::string& unit) {
    return below(8) == 0 ? "unlimited" : std::to_string(least + below(60)) + unit;
  }

  Json random_document() {
    std::string awkward;
    for (auto count = below(8); count > 0; --count) {
      awkward += pick({"a", "\"", "'''", "\\", "\n", "\r", "\x1b", "\x7f", "\u00e9", "\xc2\x9b",
                       "\U0001f600", "#", "[", "."});
    }
    const std::vector<std::pair<std::string, std::string>> choices{
        {"presets", pick({"auto", "none", "claude,npm"})},
        {"share", pick({"acl", "mapped", "review"})},
        {"expires", amount(1, pick({"s", "h", "w"}))},
        {"expose", pick({"~", "/srv/a b", "x/../\"y\""})},
        {"protect", pick({"*.key", "#a", "!./b", "\\!c"})},
        {"mode", pick({"none", "allowlist", "ask", "internet", "host"})},
        {"allow", pick({"a.org", "10.1.2.3,10.2.0.0/16", "localhost:80"})},
        {"publish", pick({"auto", "none", "3000,5432:80"})},
        {"memory", amount(16, pick({"M", ".3G"}))},
        {"cpu", amount(1, pick({"%", " cores"}))},
        {"tasks", amount(8, "")},
        {"gpu", pick({"true", "false"})},
        {"env.A", awkward}};
    Json document = Json::object();
    for (const auto& [key, value] : choices) {
      if (below(3) != 0) continue;
      document = merge_documents(document, setting_from_text(key, value, kAdaPaths));
    }
    return document;
  }

  std::string random_ceiling(const std::string& table) {
    std::string text = "[" + table + "]\n";
    for (const std::string& line :
         {"memory = '" + amount(1, "G") + "'", "cpu = '" + amount(1, "cores") + "'",
          "tasks = '" + amount(8, "") + "'", "lifetime = '" + amount(1, "d") + "'",
          "network_modes = 'none," + pick({"allowlist", "host", "internet"}) + "'",
          "gpu = " + pick({"true", "false"}), "reserved_ports = " + pick({"[]", "5432"}),
          "local_allow = " + pick({"[]", "'10.1.0.0/16'", "'any'"})}) {
      text += line + "\n";
    }
    return text;
  }

 private:
  std::mt19937_64 random_{20240607};  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable.
};

TEST_F(SettingsProperty, QuantitiesSurviveWriting) {
  for (int round = 0; round < 500; ++round) {
    const std::uint64_t bytes = (1 + below(5000)) << below(44);
    const std::chrono::seconds duration((1 + below(5000)) * (below(2) == 0 ? 1 : 3600));
    EXPECT_EQ(parse_size(format_size(bytes)), bytes);
    EXPECT_EQ(parse_duration(format_duration(duration)), duration);
  }
}

TEST_F(SettingsProperty, DocumentsAndSettingsSurviveWriting) {
  for (int round = 0; round < 200; ++round) {
    const Json document = random_document();
    const std::string text = settings_to_toml(document);
    ASSERT_EQ(canonical_document(document), document);
    ASSERT_EQ(from_toml(text), document) << text;
    ASSERT_EQ(text.find_first_of("\r\x1b\x7f"), std::string::npos);
    ASSERT_EQ(text.find("\xc2\x9b"), std::string::npos);
    const Settings settings = resolve_settings(document, {}, {}, {.memory_bytes = 1ULL << 33U});
    ASSERT_EQ(settings_from_json(settings_to_json(settings)), settings) << text;
  }
}

TEST_F(SettingsProperty, NothingBoundExceedsTheCeiling) {
  int bound_count = 0;
  for (int round = 0; round < 200; ++round) {
    Policy policy = policy_of(random_ceiling("ceiling"));
    policy.defaults = random_document();
    const Ceiling ceiling = ceiling_for(policy, {});
    const Json document = random_document();
    Settings settings;
    if (refusal_of([&] { settings = bind_settings(document, policy, ceiling, {}); }) !=
        "accepted") {
      continue;
    }
    ++bound_count;
    for (const auto member : {&Limits::memory_bytes, &Limits::cpu_percent, &Limits::tasks}) {
      EXPECT_LE((settings.limits.*member).value.value_or(UINT64_MAX),
                (ceiling.limits.*member).value.value_or(UINT64_MAX));
    }
    constexpr auto kForever = std::chrono::seconds::max();
    EXPECT_LE(settings.expires.value_or(kForever), ceiling.lifetime.value_or(kForever));
    EXPECT_THAT(ceiling.network_modes, testing::Contains(settings.network.mode));
    EXPECT_TRUE(ceiling.gpu || !settings.gpu);
    // An owner could have asked for exactly this.
    const Json asked = from_toml(settings_to_toml(settings_to_json(settings)));
    EXPECT_EQ(refusal_of([&] { resolve_settings(asked, {}, ceiling, {}); }), "accepted");
  }
  EXPECT_GT(bound_count, 100);
}

TEST_F(SettingsProperty, TwoGroupsPermitWhateverEitherDoes) {
  int permitted_count = 0;
  for (int round = 0; round < 200; ++round) {
    const Policy policy =
        policy_of(random_ceiling("groups.a.ceiling") + random_ceiling("groups.b.ceiling"));
    const Json document = random_document();
    const auto permits = [&](const std::vector<std::string>& groups) {
      const Ceiling ceiling = ceiling_for(policy, groups);
      return refusal_of([&] { resolve_settings(document, policy, ceiling, {}); }) == "accepted";
    };
    if (!permits({"a"}) && !permits({"b"})) continue;
    ++permitted_count;
    EXPECT_TRUE(permits({"b", "a"})) << document;
  }
  EXPECT_GT(permitted_count, 50);
}

TEST_F(SettingsProperty, ADamagedFileIsReadOrRefusedByName) {
  for (int round = 0; round < 2000; ++round) {
    std::string text = kFullSettings;
    for (auto count = 1 + below(3); count > 0; --count) {
      text.replace(below(text.size()), below(3),
                   pick({"",  "[", "]",  "[[", "{", "}", "\"",   "'''",    "\\", ".",          ",",
                         "=", "#", "\n", "0",  "-", ":", "\xff", "\u00e9", " ",  "2030-01-01T"}));
    }
    ASSERT_THAT(toml_refusal(text), testing::AnyOf("accepted", testing::StartsWith("agent.toml")))
        << text;
  }
}

TEST(ManualPages, DescribeEveryKey) {
  const auto expect_keys = [](const std::string& page, Schema schema) {
    std::string text = read_file(AGENTUSER_SOURCE_DIR "/man/" + page);
    std::erase(text, '\\');
    for (const SchemaKey& key : schema) {
      EXPECT_TRUE(text.find("\n*" + std::string(key.path)) != std::string::npos) << key.path;
    }
  };
  expect_keys("agentuser.toml.5.scd", settings_schema());
  expect_keys("agentuser-policy.5.scd", ceiling_schema());
  expect_keys("agentuser-policy.5.scd", workstation_schema());
}

}  // namespace
}  // namespace agentuser::settings
