// What the planner decides about a sandbox's start, and about one that runs.
#include "lib/protocol/keeper_state.h"
#include "planner/enforcement.h"
#include "planner/owner_view.h"
#include "planner/sandbox_start.h"
#include "support.h"

namespace agentuser::planner {
namespace {

SandboxStart started_with(std::string_view toml) { return {existing_agent(toml).granted}; }

settings::Settings settings_of(std::string_view toml) {
  return settings::settings_from_json(existing_agent(toml).granted);
}

TEST(Restart, IsNeededToEnterOrLeaveTheHostsNetwork) {
  for (std::size_t from = 0; from < kNetworkModeNames.size(); ++from) {
    const std::string_view was = kNetworkModeNames.at(from);
    const SandboxStart start = started_with("network.mode = '" + std::string(was) + "'");
    for (std::size_t to = 0; to < kNetworkModeNames.size(); ++to) {
      const std::string_view wanted = kNetworkModeNames.at(to);
      EXPECT_EQ(
          must_restart(start, settings_of("network.mode = '" + std::string(wanted) + "'"), {}),
          from != to && (was == "host" || wanted == "host"))
          << was << " to " << wanted;
    }
  }
}

TEST(Restart, IsForcedByThePolicyButNotByTheOwnersChangeOfMind) {
  const SandboxStart start = started_with("sandbox = {gpu = true, user_namespaces = true}");
  const settings::Settings plain = settings_of("");
  EXPECT_FALSE(must_restart(start, plain, {}));
  EXPECT_TRUE(must_restart(start, plain, {.gpu = false}));
  EXPECT_TRUE(must_restart(start, plain, {.user_namespaces = false}));
  EXPECT_FALSE(must_restart(started_with(""), plain, {.user_namespaces = false, .gpu = false}));
}

TEST(Restart, ForALimitIsNeededOnlyAboveTheCeilingOrUnderAGatewayThatCannotCount) {
  const settings::Ceiling ceiling{.limits = {.disk_bytes = {std::uint64_t{10} << 30U}}};
  const settings::Settings smaller = settings_of("limits = {disk = '1G', tokens = '1M/day'}");
  SandboxStart start = started_with("limits.disk = '5G'");
  EXPECT_FALSE(must_restart(start, smaller, ceiling));
  EXPECT_TRUE(must_restart(started_with("limits.disk = '20G'"), smaller, ceiling));
  EXPECT_TRUE(must_restart(started_with(""), smaller, ceiling));
  start.settings["limits"].erase("tokens");
  EXPECT_TRUE(must_restart(start, smaller, ceiling));
}

TEST(Restart, IsNeededWhenAnExposedPathLosesItsRoot) {
  SandboxStart start = started_with("");
  start.expose_roots = {"/srv", "/data"};
  start.exposed = {"/srv/sets/a", "/home/ada/notes"};
  EXPECT_FALSE(must_restart(start, settings_of(""), {.expose_roots = {"/srv/sets"}}));
  EXPECT_TRUE(must_restart(start, settings_of(""), {.expose_roots = {"/srv/set", "/data"}}));
}

TEST(Restart, IsNeededToTakeASharedSignInAway) {
  EXPECT_TRUE(must_restart(started_with(""), settings_of("sign_in = 'own'"), {}));
  EXPECT_FALSE(must_restart(started_with("sign_in = 'own'"), settings_of(""), {}));
}

TEST(Restart, IsSuggestedOnlyForWhatShowsInside) {
  const settings::Settings plain = settings_of("");
  for (const char* toml : {"", "limits.tasks = 500", "network.mode = 'ask'", "env.A = 'b'"})
    EXPECT_FALSE(view_differs(plain, settings_of(toml))) << toml;
  for (const char* toml : {"presets = []", "files.hide = ['a']", "sandbox.gpu = true",
                           "sandbox.user_namespaces = true"}) {
    EXPECT_TRUE(view_differs(plain, settings_of(toml))) << toml;
  }
}

ReportFacts stopped_agent(std::string_view toml) {
  return {.settings = existing_agent(toml).granted, .enforceable = {true, true, true, true}};
}

ReportFacts running_agent(std::string_view toml) {
  ReportFacts facts = stopped_agent(toml);
  facts.running = {{public_json(SandboxStart{facts.settings})}, true, facts.enforceable};
  return facts;
}

std::vector<std::string> not_enforced(const ReportFacts& facts) {
  std::vector<std::string> names;
  for (const auto& [name, holds] : assess_enforcement(facts).enforced) {
    if (!holds) names.push_back(name);
  }
  return names;
}

TEST(Enforced, CoversDoNotHoldWhileTheKeeperIsDown) {
  EXPECT_THAT(not_enforced(stopped_agent("")), IsEmpty());
  ReportFacts facts = running_agent("");
  EXPECT_THAT(not_enforced(facts), IsEmpty());
  EXPECT_THAT(assess_enforcement(facts).warnings, IsEmpty());
  facts.running.value().keeper_runs = false;
  EXPECT_THAT(not_enforced(facts), ElementsAre("git", "hide", "protect"));
  EXPECT_THAT(assess_enforcement(facts).warnings, ElementsAre(HasSubstr("keeper has restarted")));
}

TEST(Enforced, CoversAreJudgedByWhatTheSandboxWasStartedWith) {
  ReportFacts nested = running_agent("sandbox.user_namespaces = true");
  ReportFacts plain = running_agent("");
  EXPECT_THAT(assess_enforcement(nested).warnings, ElementsAre(HasSubstr("With user_namespaces")));
  std::swap(nested.settings, plain.settings);
  EXPECT_THAT(not_enforced(plain), IsEmpty());
  EXPECT_THAT(not_enforced(nested), ElementsAre("git", "hide", "protect"));
  EXPECT_THAT(assess_enforcement(nested).warnings, ElementsAre(HasSubstr("Until its next start")));
}

TEST(Enforced, LimitsAreJudgedByWhatTheKernelSays) {
  ReportFacts facts = running_agent("");
  facts.running.value().in_force = {};
  EXPECT_THAT(not_enforced(facts), ElementsAre("ip_filter", "memory", "tasks"));
  EXPECT_THAT(assess_enforcement(facts).warnings, ElementsAre(HasSubstr("memory and tasks")));
}

TEST(Enforced, HostModeNeedsTheIpFilter) {
  ReportFacts facts = stopped_agent("network.mode = 'host'");
  EXPECT_THAT(not_enforced(facts), IsEmpty());
  EXPECT_THAT(assess_enforcement(facts).warnings, ElementsAre(HasSubstr("loopback")));
  facts.enforceable.ip_filter = false;
  EXPECT_THAT(not_enforced(facts), ElementsAre("ip_filter", "network"));
}

TEST(Enforced, AKeyWithoutAGatewayIsReported) {
  const auto warnings = [](const char* toml) {
    ReportFacts facts = stopped_agent(toml);
    facts.secrets = {{"ACME_API_KEY", {}}, {"TOKEN", {}}};
    facts.local_presets = presets_with_a_key();
    return assess_enforcement(facts).warnings;
  };
  EXPECT_THAT(warnings(""), IsEmpty());
  EXPECT_THAT(warnings("network.mode = 'none'"),
              ElementsAre(HasSubstr("ACME_API_KEY is not used")));
}

std::vector<std::string> covered_paths(const ViewRequest& request) {
  std::vector<std::string> paths;
  for (const Cover& cover : unpack<std::vector<Cover>>(plan_owner_view(request).covers.bytes))
    paths.push_back(cover.path);
  return paths;
}

TEST(OwnersView, ACopyUnderReviewKeepsOnlyTheCoversThatHide) {
  const KeeperState state{
      "1", {{"/srv/a/.env", CoverKind::kHide}, {"/srv/a/.envrc"}, {"/srv/b/.envrc"}}};
  ViewRequest request{"site", pack(OwnerTools{}), StoredKeeperState{format_keeper_state(state)}};
  EXPECT_THAT(covered_paths(request), ElementsAre("/srv/a/.env", "/srv/a/.envrc", "/srv/b/.envrc"));
  request.copied_tree = "/srv/a";
  EXPECT_THAT(covered_paths(request), ElementsAre("/srv/a/.env", "/srv/b/.envrc"));
  request.stored = StoredKeeperState{};
  EXPECT_THAT([&] { covered_paths(request); }, IsRefused(ErrorKind::kFailed, "is missing"));
}

TEST(OwnersView, ToolsHideNothingWhereRootLooks) {
  EXPECT_THAT(covered_paths({"site", pack(OwnerTools{.hide = {"/etc/passwd", "/opt/a/token"}})}),
              ElementsAre("/opt/a/token"));
}

TEST(OwnersView, ToolsNameOnlyNormalPaths) {
  const auto naming = [](const std::string& path) {
    return std::vector<OwnerTools>{{.expose = {"/" + path}},
                                   {.hide = {"/" + path}},
                                   {.links = {{"/" + path, "target"}}},
                                   {.stores = {{"/" + path, "name"}}}};
  };
  for (const OwnerTools& tools : naming("srv/a")) EXPECT_NO_THROW(read_owner_tools(pack(tools)));
  for (const OwnerTools& tools : naming("srv/../a"))
    EXPECT_THROW(read_owner_tools(pack(tools)), Error);
}

}  // namespace
}  // namespace agentuser::planner
