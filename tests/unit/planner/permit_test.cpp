#include "planner/permit.h"

#include "support.h"

namespace agentuser::planner {
namespace {

using namespace std::chrono_literals;

/// Why the agent may not run, or "permitted".
std::string verdict_on(const AgentFacts& agent) {
  const Permit permit = permit_for({agent});
  return permit.refusal ? permit.refusal->message : "permitted";
}

TEST(Permits, GiveOnlyWhatWasAskedFor) {
  const Permit plain = permit_for({existing_agent("")});
  EXPECT_FALSE(plain.refusal || plain.expires);
  EXPECT_FALSE(plain.host_network || plain.gpu || plain.user_namespaces);
  const Permit wide = permit_for(
      {existing_agent("network.mode = 'host'\nsandbox = {gpu = true, user_namespaces = true}")});
  EXPECT_TRUE(wide.host_network && wide.gpu && wide.user_namespaces);
}

TEST(Permits, AndProposalsAreRefusedWhatThePolicyForbids) {
  for (const auto& rule : std::map<std::string, std::string>{
           {"sandbox.gpu = true", "ceiling.gpu = false"},
           {"sandbox.user_namespaces = true", "ceiling.user_namespaces = false"},
           {"network.mode = 'host'", "ceiling.network_modes = ['internet']"}}) {
    SCOPED_TRACE(rule.first);
    EXPECT_EQ(verdict_on(existing_agent(rule.first)), "permitted");
    EXPECT_EQ(verdict_on(existing_agent("", rule.second)), "permitted");
    EXPECT_THAT(verdict_on(existing_agent(rule.first, rule.second)), HasSubstr("policy.toml:1"));
    EXPECT_THAT([&] { propose(new_agent(rule.second), rule.first); },
                IsRefused(ErrorKind::kDenied, "policy.toml:1"));
  }
}

TEST(Permits, NeedEveryTreeToBeUnderTheProjectRoots) {
  AgentFacts agent = existing_agent("", "ceiling.project_roots = ['/home/ada/src']");
  EXPECT_EQ(verdict_on(agent), "permitted");
  agent.trees.push_back({"/home/ada/src2", TreeRole::kWritable});
  EXPECT_THAT(verdict_on(agent), HasSubstr("/home/ada/src2 is outside ceiling.project_roots"));
}

TEST(Permits, ClampALimitToALowerCeiling) {
  const Permit permit = permit_for({existing_agent("limits.tasks = 900", "ceiling.tasks = 500")});
  EXPECT_FALSE(permit.refusal);
  EXPECT_EQ(permit.limits.tasks.value, 500U);
  EXPECT_EQ(permit.owner_limits.tasks.value, 500U);
}

TEST(Permits, AreRefusedIfTheKernelWouldIgnoreWhatSomeoneAskedFor) {
  const auto expect_needs = [](AgentFacts agent, bool Enforceable::*ability, const char* text) {
    EXPECT_EQ(verdict_on(agent), "permitted");
    agent.enforceable.*ability = false;
    EXPECT_THAT(verdict_on(agent), HasSubstr(text));
  };
  expect_needs(existing_agent("limits.memory = '1G'"), &Enforceable::memory, "limits.memory");
  expect_needs(existing_agent("limits.cpu = '100%'"), &Enforceable::cpu, "limits.cpu");
  expect_needs(existing_agent("", "ceiling.tasks = 500"), &Enforceable::tasks, "ceiling.tasks");
  expect_needs(existing_agent("network.mode = 'host'"), &Enforceable::ip_filter, "IP filter");

  AgentFacts with_defaults = existing_agent("");
  with_defaults.enforceable = {};
  EXPECT_EQ(verdict_on(with_defaults), "permitted");
}

TEST(Permits, ExpireAtTheEarlierLimitEvenWhenRefused) {
  const auto life_under = [](const std::string& policy) {
    const AgentFacts agent = existing_agent("expires = '2d'\nsandbox.gpu = true", policy);
    return permit_for({agent}).expires.value() - agent.created;
  };
  EXPECT_EQ(life_under("ceiling.lifetime = '3d'"), 48h);
  EXPECT_EQ(life_under("ceiling.lifetime = '1d'"), 24h);
  EXPECT_EQ(life_under("ceiling = {lifetime = '1d', gpu = false}"), 24h);
  EXPECT_EQ(life_under("not a policy"), 48h);
  EXPECT_THAT(verdict_on(existing_agent("", "not a policy")), HasSubstr("policy.toml:1"));
}

TEST(Permits, DoNotLetANewDefaultChangeWhatIsSharedOrEndAnAgent) {
  const std::string policy = "defaults = {share = 'mapped', expires = '1d'}";
  const Permit old = permit_for({existing_agent("", policy)});
  EXPECT_EQ(old.settings.at("share"), "acl");
  EXPECT_FALSE(old.expires);
  const Permit fresh = propose(new_agent(policy), "").permit;
  EXPECT_EQ(fresh.settings.at("share"), "mapped");
  EXPECT_TRUE(fresh.expires);
}

TEST(Proposals, AreRefusedAboveTheCeilingOrBeyondTheKernel) {
  AgentFacts agent = new_agent("ceiling.tasks = 500");
  EXPECT_EQ(propose(agent, "limits.tasks = 500").permit.limits.tasks.value, 500U);
  EXPECT_THAT([&] { propose(agent, "limits.tasks = 501"); },
              IsRefused(ErrorKind::kDenied, "ceiling.tasks"));
  agent.enforceable.tasks = false;
  EXPECT_THAT([&] { propose(agent, "limits.tasks = 500"); },
              IsRefused(ErrorKind::kDenied, "cannot enforce"));
}

TEST(Proposals, ChooseTreesAgainOnlyWhenWhatIsSharedChanges) {
  EXPECT_TRUE(propose(new_agent(), "").trees);
  const AgentFacts agent = existing_agent("");
  EXPECT_FALSE(propose(agent, "files.hide = ['notes']").trees);
  EXPECT_EQ(propose(agent, "share = 'review'").trees.value().mode, ShareMode::kReview);
  EXPECT_THAT(propose(agent, "files.writable = ['~/a']").trees.value().writable,
              ElementsAre("/home/ada/a"));
  EXPECT_THAT(propose(agent, "files.expose = ['~/a']").trees.value().expose,
              ElementsAre("/home/ada/a"));
}

TEST(Proposals, CannotSetAnExpiryThatHasPassed) {
  AgentFacts agent = existing_agent("");
  agent.created -= 48h;
  EXPECT_EQ(propose(agent, "expires = '3d'").permit.expires, agent.created + 72h);
  EXPECT_THAT([&] { propose(agent, "expires = '1d'"); },
              IsRefused(ErrorKind::kInvalid, "would have expired"));
}

TEST(Proposals, KeepTheValuesOfVariablesOutOfTheAuditTrail) {
  for (const AgentFacts& agent : {new_agent(), existing_agent("")}) {
    EXPECT_EQ(propose(agent, "env.TOKEN = 'private'\nlimits.tasks = 500").description,
              "env.TOKEN, limits.tasks=500");
  }
}

TEST(Proposals, RecordValuesOnlyOfTheKnownVariablesOfTheOwnersShell) {
  const auto recorded = [](const std::string& path) {
    const std::map<std::string, std::string> sent{{"PATH", path}, {"GITHUB_TOKEN", "private"}};
    return propose_settings({new_agent(), {.environment = sent}}).environment.value();
  };
  EXPECT_THAT(recorded("/bin"), ElementsAre(Pair("GITHUB_TOKEN", ""), Pair("PATH", "/bin")));
  EXPECT_THAT([&] { recorded(std::string("/bin\0A=b", 8)); },
              IsRefused(ErrorKind::kInvalid, "NUL"));
  EXPECT_THAT([&] { recorded(std::string(40'000, 'a')); }, IsRefused(ErrorKind::kInvalid, "limit"));
}

TEST(Proposals, MoveARuleBetweenTheListsAndWarnIfItWillNotHold) {
  const auto allow = [](const AgentFacts& agent) {
    return propose_settings({agent, {.rule = std::pair("API.Example.org", true)}});
  };
  const ProposedSettings moved = allow(existing_agent("network.deny = ['api.example.org']"));
  const auto network = settings::settings_from_json(moved.permit.settings).network;
  EXPECT_THAT(network.allow, ElementsAre("api.example.org"));
  EXPECT_THAT(network.deny, IsEmpty());
  EXPECT_THAT(moved.rule.warnings, IsEmpty());
  EXPECT_THAT(allow(existing_agent("network.deny = ['*.example.org']")).rule.warnings,
              ElementsAre(HasSubstr("still comes first")));
  EXPECT_THAT([&] { allow(existing_agent("", "ceiling.deny = ['*.example.org']")); },
              IsRefused(ErrorKind::kDenied, "ceiling.deny"));
  EXPECT_THAT(allow(existing_agent("", "ceiling.deny = ['api.example.org:443']")).rule.warnings,
              ElementsAre(HasSubstr("stays denied")));
  EXPECT_THAT(allow(existing_agent("network.mode = 'none'")).rule.warnings,
              ElementsAre(HasSubstr("no effect")));
}

}  // namespace
}  // namespace agentuser::planner
