// The planner says which secrets are keys, and root puts their values in place.
#include "planner/secrets.h"

#include "planner/live_settings.h"
#include "root/agents/live_settings.h"
#include "support.h"

namespace agentuser::planner {
namespace {

using root::agents::LiveSettings;
using root::agents::Secrets;

LiveSettings live_with(const char* toml, const Secrets& secrets,
                       const ConfigFiles& presets = presets_with_a_key()) {
  const LivePlan plan = plan_live(
      {.agent = existing_agent(toml), .tools = pack(OwnerTools{}), .local_presets = presets});
  return root::agents::live_settings_of({}, plan, secrets);
}

/// The contents of every file that the sandbox is given.
std::string seen_inside(const LiveSettings& live) {
  std::string text;
  for (const auto& file : live.view) text += file.second;
  return text;
}

TEST(SecretPlacement, AKeyGoesToTheGatewayAndAnyOtherSecretInside) {
  // A preset may have come to know the variable only after the secret was stored.
  for (const bool stored_as_key : {true, false}) {
    const LiveSettings live =
        live_with("", {{"ACME_API_KEY", {"the-value", stored_as_key}}, {"TOKEN", {"a-token"}}});
    ASSERT_EQ(live.gateway.value().keys.size(), 1U);
    const GatewayKey& key = live.gateway.value().keys[0];
    EXPECT_EQ(key.secret, "the-value");
    EXPECT_EQ(key.upstream, "https://api.acme.example");
    EXPECT_THAT(seen_inside(live),
                AllOf(Not(HasSubstr("the-value")), HasSubstr("TOKEN=a-token"),
                      HasSubstr(std::string("ACME_API_KEY=") + kKeyPlaceholder),
                      HasSubstr("ACME_BASE_URL=http://127.0.0.1:" + std::to_string(key.port))));
  }
}

TEST(SecretPlacement, AKeyGoesNowhereWithoutAGateway) {
  for (const char* toml : {"network.mode = 'none'", "network.mode = 'host'"}) {
    for (const bool stored_as_key : {true, false}) {
      const LiveSettings live =
          live_with(toml, {{"ACME_API_KEY", {"the-value", stored_as_key}}, {"TOKEN", {"a-token"}}});
      EXPECT_FALSE(live.gateway);
      EXPECT_THAT(seen_inside(live), AllOf(Not(HasSubstr("the-value")), HasSubstr("a-token")));
    }
  }
}

TEST(SecretPlacement, AKeyGoesNowhereOnceItsPresetIsGone) {
  const LiveSettings live =
      live_with("", {{"ACME_API_KEY", {"the-value", true}}, {"TOKEN", {"a-token"}}}, {});
  EXPECT_THAT(live.gateway.value().keys, IsEmpty());
  EXPECT_THAT(seen_inside(live), AllOf(Not(HasSubstr("the-value")), HasSubstr("a-token")));
}

TEST(SecretPlacement, AKeysPortDoesNotDependOnWhichOthersAreStored) {
  LivePlan plan{.gateway = GatewayConfig{},
                .key_routes = {{"A", "A_URL"}, {"B", "B_URL", "/v1", "https://b"}}};
  root::agents::place_secrets({{"B", {"the-value", true}}}, plan);
  EXPECT_EQ(plan.gateway.value().keys.at(0).port, kFirstKeyPort + 1);
  EXPECT_THAT(plan.variables,
              ElementsAre(Pair("B", kKeyPlaceholder), Pair("B_URL", "http://127.0.0.1:1002/v1")));
}

TEST(SecretPlacement, AKeyGoesToNoOtherHostThanItWasStoredForUnlessASettingSaysSo) {
  const auto upstream = [](const std::string& stored_for, const std::string& provider,
                           const char* toml = "") {
    OwnerTools tools;
    if (!provider.empty()) tools.providers["ACME_BASE_URL"] = provider;
    return plan_live({.agent = existing_agent(toml),
                      .tools = pack(tools),
                      .local_presets = presets_with_a_key(),
                      .secrets = {{"ACME_API_KEY", {stored_for}}}})
        .key_routes.at(0)
        .upstream;
  };
  EXPECT_EQ(upstream("https://work.example", "https://work.example"), "https://work.example");
  EXPECT_EQ(upstream("https://work.example", ""), "");
  EXPECT_EQ(upstream("https://work.example", "http://work.example"), "");
  EXPECT_EQ(upstream("", ""), "https://api.acme.example");
  EXPECT_EQ(upstream("", "https://work.example"), "");
  EXPECT_EQ(upstream("https://work.example", "", "env.ACME_BASE_URL = 'https://new.example'"),
            "https://new.example");
}

KeyRoute route_of(const std::string& url, const std::string& header = "",
                  const std::string& variable = "TOKEN") {
  return plan_live({.agent = existing_agent(""),
                    .tools = pack(OwnerTools{}),
                    .local_presets = presets_with_a_key(),
                    .secrets = {{variable, {"", url, header, 801}}}})
      .key_routes.back();
}

TEST(SecretHosts, AreWrittenAsNamesOrAddressesWithAnyHeader) {
  EXPECT_EQ(route_of("API.example.org"),
            (KeyRoute{"TOKEN", "TOKEN_URL", "", "https://api.example.org", "Authorization",
                      "Bearer ", 801}));
  EXPECT_EQ(
      route_of("http://example.org:81/v4/", "PRIVATE-TOKEN"),
      (KeyRoute{"TOKEN", "TOKEN_URL", "/v4", "http://example.org:81", "PRIVATE-TOKEN", "", 801}));
  EXPECT_EQ(route_of("example.org", "Authorization: token").header_prefix, "token ");
  EXPECT_EQ(route_of("example.org", "", "ACME_API_KEY"),
            (KeyRoute{"ACME_API_KEY", "ACME_BASE_URL", "", "https://example.org", "x-api-key"}));
  for (const char* url :
       {"a b", "*.example.org", "ftp://example.org", "https://a:b@example.org", "example.org/?a"})
    EXPECT_THAT([&] { route_of(url); }, IsRefused(ErrorKind::kInvalid, "--host")) << url;
  for (const char* header : {"Host", "content-length", "A\r\nB", ": a", "A: b c"})
    EXPECT_THAT([&] { route_of("example.org", header); },
                IsRefused(ErrorKind::kInvalid, "--header"))
        << header;
}

SecretRow row_to_store(const std::string& variable, const char* toml = "") {
  return describe_secrets({"site",
                           {{variable, {}}},
                           presets_with_a_key(),
                           existing_agent(toml).granted,
                           {},
                           true})
      .at(0);
}

TEST(SecretNames, AKeyIsStoredOnlyWhereAGatewayCanAddIt) {
  const SecretRow key = row_to_store("ACME_API_KEY");
  EXPECT_EQ(key.kind, "gateway");
  EXPECT_EQ(key.host.value(), "api.acme.example");
  for (const char* toml : {"network.mode = 'none'", "network.mode = 'host'"}) {
    EXPECT_EQ(row_to_store("TOKEN", toml).kind, "environment");
    EXPECT_THAT([&] { row_to_store("ACME_API_KEY", toml); },
                IsRefused(ErrorKind::kInvalid, "has none"));
  }
}

TEST(SecretNames, AMisspeltKeyIsNotStoredButCanBeListed) {
  EXPECT_EQ(row_to_store("ACME_API_KEY_2").kind, "environment");
  for (const char* typo : {"ACME_APIKEY", "acme_api_key", "ACEM_API_KEY"}) {
    EXPECT_THAT([&] { row_to_store(typo); }, IsRefused(ErrorKind::kInvalid, "misspelling"));
    EXPECT_EQ(
        describe_secrets({"site", {{typo, {}}}, presets_with_a_key(), existing_agent("").granted})
            .at(0)
            .kind,
        "environment");
  }
}

TEST(SecretNames, MustBeVariablesThatAnOwnerMaySet) {
  EXPECT_NO_THROW(row_to_store("HOME_PAGE"));
  for (const char* name : {"HOME", "A=B", ""}) EXPECT_THROW(row_to_store(name), Error) << name;
}

}  // namespace
}  // namespace agentuser::planner
