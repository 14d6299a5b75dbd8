// Files that release 0.1.0 wrote are read after an upgrade, some by sandboxes that still run.
#include "lib/protocol/keeper_state.h"
#include "planner/permit.h"
#include "planner/sandbox_start.h"
#include "root/agents/record.h"
#include "support.h"

namespace agentuser::planner {
namespace {

/// One of the files that 0.1.0 stored about an agent, from the upgrade test's fixture.
std::optional<Opaque> fixture_file(const std::string& agent, const std::string& name) {
  static const Json kState =
      Json::parse(read_file(AGENTUSER_SOURCE_DIR "/tests/system/upgrade/fixture/state.json"));
  for (const Json& file : kState.at("files")) {
    if (file.at("path") == "/var/lib/agentuser/agents/" + agent + "/" + name)
      return Opaque{join(file.at("lines").get<std::vector<std::string>>(), "\n")};
  }
  return std::nullopt;
}

root::agents::Record fixture_record(const std::string& agent) {
  return root::agents::record_from_text(fixture_file(agent, "record.json").value().bytes, agent);
}

KeeperState fixture_state(const std::string& agent) {
  return parse_keeper_state(
      {fixture_file(agent, "sharing/granted.json"), fixture_file(agent, "sharing/kept.json")});
}

TEST(FirstRelease, RecordsComeBackUnchangedAndArePermitted) {
  for (const char* name : {"shop", "blog", "paper"}) {
    const auto record = fixture_record(name);
    EXPECT_EQ(root::agents::record_to_text(record),
              fixture_file(name, "record.json").value().bytes);
    AgentFacts agent = new_agent();
    agent.document = record.document;
    agent.granted = record.grant.settings;
    const Permit permit = permit_for({agent});
    EXPECT_FALSE(permit.refusal) << name;
    for (const char* key : {"share", "files", "network", "env"})
      EXPECT_EQ(permit.settings.at(key), record.grant.settings.at(key)) << name;
  }
}

TEST(FirstRelease, TheDigestOfTheRulesIsTheStoredOne) {
  for (const char* name : {"shop", "blog", "paper"}) {
    const auto record = fixture_record(name);
    // keeper_config() needs the agents' group, which only an installed machine has.
    const auto files = settings::settings_from_json(record.grant.settings).files;
    KeeperConfig config{.trees = record.grant.trees,
                        .mode = record.grant.mode(),
                        .git = files.git,
                        .hide = files.hide,
                        .protect = files.protect};
    EXPECT_EQ(rules_digest(config), fixture_state(name).rules) << name;
    config.hide.emplace_back("another");
    EXPECT_NE(rules_digest(config), fixture_state(name).rules) << name;
  }
}

TEST(FirstRelease, TheKeepersStateKeepsItsMeaning) {
  const KeeperState blog = fixture_state("blog");
  EXPECT_THAT(blog.covers, ElementsAre(Cover{"/home/ada/src/blog/.envrc", CoverKind::kReadOnly},
                                       Cover{"/home/ada/src/blog/draft", CoverKind::kHide}));
  EXPECT_THAT(blog.memory.facts(), ElementsAre(testing::StartsWith("agent ")));
  EXPECT_TRUE(blog.warnings.has_within(WarningKind::kNewSetting, "/home/ada/src/blog/.mcp.json"));
  EXPECT_THAT(fixture_state("shop").covers,
              Contains(Cover{"/home/ada/src/shop/.git", CoverKind::kPin}));

  Json later = Json::parse(fixture_file("blog", "sharing/granted.json").value().bytes);
  later["version"] = 2;
  EXPECT_THAT([&] { parse_keeper_state({Opaque{later.dump()}}); },
              IsRefused(ErrorKind::kFailed, "another version"));
}

// The fixture has nothing from /run, so these three files follow the code of 0.1.0 that wrote them.

TEST(FirstRelease, AKeepersUnitFileIsRead) {
  const Json old = Json::parse(R"({"init": 4242, "brief": {
    "name": "shop", "agents": [65536], "mode": 1, "git": 1, "hide": ["100%25"], "protect": [],
    "state_directory": "/var/lib/agentuser/agents/shop/sharing",
    "owner": {"name": "ada", "uid": 1900, "gid": 1900, "groups": [1900], "home": "/home/ada",
              "shell": "/bin/bash"},
    "agent": {"name": "agent-shop", "uid": 65536, "gid": 990, "groups": [990],
              "home": "/var/lib/agentuser/homes/shop", "shell": ""},
    "trees": [{"path": "/home/ada/%FF", "role": "git", "inode": 7, "handle": "%01%00"}]}})");
  const auto file = unpack<KeeperUnitFile>(old.dump());
  EXPECT_EQ(file.init, 4242);
  EXPECT_EQ(file.config.mode, ShareMode::kMapped);
  EXPECT_EQ(file.config.git, GitMode::kReadOnly);
  EXPECT_THAT(file.config.hide, ElementsAre("100%"));
  EXPECT_THAT(file.config.trees, ElementsAre(SharedTree{"/home/ada/\xff", TreeRole::kGitCommon, 7,
                                                        std::string("\1\0", 2)}));
  EXPECT_EQ(encode_json(file), old);
}

TEST(FirstRelease, TheRecordOfASandboxsStartIsRead) {
  Json old = Json::parse(R"({"expose_roots": ["/srv"], "exposed": ["/srv/100%41"],
                             "environment": {"PATH": "/bin"}, "hosts": ["example.org"]})");
  old["settings"] = fixture_record("shop").grant.settings;
  const SandboxStart start = parse_sandbox_start({old.dump()});
  EXPECT_THAT(start.exposed, ElementsAre("/srv/100%41"));
  EXPECT_FALSE(must_restart(start, settings::settings_from_json(start.settings), {}));
  EXPECT_EQ(public_json(start), old.dump());
}

TEST(FirstRelease, AGatewaysConfigurationIsReadAndWrittenAlike) {
  Json old = Json::parse(R"({"agent": 65536, "owner": 1900, "allowlist": true, "ask": false,
    "allow": ["example.org"], "preset_hosts": [], "deny": [], "reserved_ports": [8888],
    "keys": [{"port": 1001, "upstream": "https://api.acme.example", "header": "authorization",
              "header_prefix": "Bearer ", "secret": "100%41"}]})");
  auto config = decode_json<GatewayConfig>(old, Strings::kPlain);
  EXPECT_EQ(config.keys.at(0).secret, "100%41");
  EXPECT_FALSE(config.local_allow || config.publish || config.upstream_proxy);
  EXPECT_EQ(public_json(config), old.dump());

  old.update(Json::parse(R"({"local_allow": [], "publish": [[8081, 8080]],
                             "upstream_proxy": "http://proxy.example:3128"})"));
  config = decode_json<GatewayConfig>(old, Strings::kPlain);
  EXPECT_THAT(config.local_allow.value(), IsEmpty());
  EXPECT_THAT(config.publish.value(), ElementsAre(Pair(8081, 8080)));
  EXPECT_EQ(public_json(config), old.dump());
}

}  // namespace
}  // namespace agentuser::planner
