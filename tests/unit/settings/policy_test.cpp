#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <regex>

#include "lib/base/files.h"
#include "lib/settings/schema.h"
#include "support.h"

namespace agentuser::settings {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kGiB = 1ULL << 30U;
const Machine kMachine{.memory_bytes = 64 * kGiB, .owner_home = "/home/ada"};

constexpr char kStrictPolicy[] = R"([ceiling]
memory = "16G"
cpu = "800%"
tasks = 1024
lifetime = "90d"
network_modes = ["none", "allowlist", "ask"]
deny = ["*.paste.example"]
local_allow = ["10.1.0.0/16"]
reserved_ports = [5432]
user_namespaces = false
gpu = false
)";

Settings resolved(std::string_view settings, std::string_view policy_text) {
  const Policy policy = policy_of(policy_text);
  return resolve_settings(from_toml(settings), policy, ceiling_for(policy, {}), kMachine);
}

Settings bound(std::string_view settings, std::string_view policy_text) {
  const Policy policy = policy_of(policy_text);
  return bind_settings(from_toml(settings), policy, ceiling_for(policy, {}), kMachine);
}

TEST(Budgets, AreReadAsPeopleWriteThem) {
  const auto limit = [](const std::string& key, const std::string& text) {
    return setting_from_text(key, text, kAdaPaths).at("limits").at(key);
  };
  for (const char* text :
       {"5M/day", "5m / Day", "5 million per day", "5000k/day", "5000000 tokens/day"})
    EXPECT_EQ(limit("tokens", text), "5M/day") << text;
  EXPECT_EQ(limit("tokens", "1.5B/month"), "1500M/month");
  EXPECT_EQ(limit("tokens", "750/week"), "750/week");
  for (const char* text : {"100M/s", "100 MB/s", "100MiB/sec", "100m", "100MBps"})
    EXPECT_EQ(limit("io", text), "100M/s") << text;
  EXPECT_EQ(limit("disk", "20 GiB"), "20G");
  EXPECT_THAT(toml_refusal("limits.tokens = '5M'"), HasSubstr("not for a day, a week or a month"));
  EXPECT_THAT(toml_refusal("limits.tokens = '5,000/day'"), HasSubstr("has a comma"));
  EXPECT_THAT(toml_refusal("limits.io = '100Mbps'"), HasSubstr("bits or bytes"));
  EXPECT_THAT(toml_refusal("limits.disk = '1M'"), HasSubstr("from 16M to 15T"));
  EXPECT_THAT(refusal_of([] { policy_of("ceiling.ports = '80-90'"); }), HasSubstr("1024-65535"));
  EXPECT_EQ(policy_of("workstation.free_space = 'off'").free_space, 0U);
}

TEST(Budgets, FitUnderTheCeiling) {
  constexpr char kPolicy[] = "[ceiling]\nagents = 4\ndisk = '100G'\ntokens = '5M/week'";
  EXPECT_EQ(resolved("", kPolicy).limits.disk_bytes, (Limit{25 * kGiB, true}));
  EXPECT_EQ(resolved("limits.disk = '80G'", kPolicy).limits.disk_bytes.value, 80 * kGiB);
  EXPECT_THAT(refusal_of([&] { resolved("limits.disk = '101G'", kPolicy); }),
              HasSubstr("ceiling.disk"));
  EXPECT_EQ(resolved("", kPolicy).limits.tokens, (TokenBudget{5'000'000, Period::kWeek}));
  EXPECT_EQ(resolved("limits.tokens = '9M/month'", kPolicy).limits.tokens,
            (TokenBudget{9'000'000, Period::kMonth}));
  EXPECT_THAT(refusal_of([&] { resolved("limits.tokens = '6M/day'", kPolicy); }),
              HasSubstr("ceiling.tokens"));
  const Policy groups =
      policy_of("groups.a.ceiling.tokens = '2M/day'\ngroups.b.ceiling.tokens = '10M/week'");
  EXPECT_EQ(ceiling_for(groups, {"a", "b"}).limits.tokens, (TokenBudget{2'000'000, Period::kDay}));
}

TEST(Resolve, WithNoPolicyGivesTheBuiltInDefaults) {
  EXPECT_EQ(resolved("", ""), (Settings{.shares_sign_in = true,
                                        .git = {.fetch = true},
                                        .desktop = {OpenUrls::kAsk, Clipboard::kPaste, true},
                                        .limits = {{32 * kGiB, false}, {}, {4096, false}}}));
  EXPECT_EQ(resolved("limits.memory = 'unlimited'", "").limits.memory_bytes, Limit{});
  EXPECT_EQ(ceiling_for({}, {"staff"}), Ceiling{});
}

TEST(Resolve, TheOwnerOverridesThePolicysDefaults) {
  const Settings settings = resolved("share = 'acl'\nenv.B = '3'", R"([defaults]
share = "mapped"
files.copy = ["~/.vimrc"]
limits.tasks = 100
env = {A = "1", B = "2"})");
  EXPECT_EQ(settings.share, ShareMode::kAcl);
  EXPECT_THAT(settings.files.copy, ElementsAre("/home/ada/.vimrc"));
  EXPECT_EQ(settings.limits.tasks, (Limit{100, true}));
  EXPECT_THAT(settings.env, ElementsAre(testing::Pair("A", "1"), testing::Pair("B", "3")));
}

TEST(Resolve, ClampsDefaults) {
  const Settings settings = resolved("", std::string(kStrictPolicy) + R"([defaults]
sandbox.gpu = true
network.allow = ["10.9.9.9", "10.1.9.9"])");
  EXPECT_EQ(settings.limits, (Limits{{16 * kGiB, true}, {800, true}, {1024, true}}));
  EXPECT_EQ(settings.expires, 90 * 24h);
  EXPECT_EQ(settings.network.mode, NetworkMode::kAsk);
  EXPECT_THAT(settings.network.allow, ElementsAre("10.1.9.9"));
  EXPECT_FALSE(settings.gpu);
}

TEST(Resolve, NeverWidensADefaultMode) {
  constexpr char kHostOnly[] = "ceiling.network_modes = 'host'";
  EXPECT_THAT(refusal_of([&] { resolved("", kHostOnly); }), HasSubstr("choose a mode"));
  EXPECT_EQ(resolved("network.mode = 'host'", kHostOnly).network.mode, NetworkMode::kHost);
}

TEST(Resolve, RefusesARequestAboveTheCeilingWithKeyAndLine) {
  struct Case {
    const char* above;
    const char* within;
    const char* source;
  };
  const std::vector<Case> cases{
      {"limits.memory = '17G'", "limits.memory = '16G'", "memory in policy.toml:2"},
      {"limits.cpu = 'unlimited'", "limits.cpu = '800%'", "cpu in policy.toml:3"},
      {"limits.tasks = 1025", "limits.tasks = 1024", "tasks in policy.toml:4"},
      {"expires = 'never'", "expires = '90d'", "lifetime in policy.toml:5"},
      {"network.mode = 'internet'", "network.mode = 'none'", "network_modes in policy.toml:6"},
      {"network.allow = 'a.paste.example:22'", "network.allow = '*.example'",
       "deny in policy.toml:7"},
      {"network.allow = '10.0.0.0/8'", "network.allow = '10.1.2.3:22'",
       "local_allow in policy.toml:8"},
      {"network.publish = 5432", "network.publish = '5433:5432'",
       "reserved_ports in policy.toml:9"},
      {"sandbox.user_namespaces = true", "sandbox.user_namespaces = false",
       "user_namespaces in policy.toml:10"},
      {"sandbox.gpu = true", "sandbox.gpu = false", "gpu in policy.toml:11"}};
  for (const Case& one : cases) {
    EXPECT_THAT(refusal_of([&] { resolved(one.above, kStrictPolicy); }),
                HasSubstr(std::string("is forbidden by ceiling.") + one.source));
    EXPECT_EQ(refusal_of([&] { resolved(one.within, kStrictPolicy); }), "accepted");
  }
}

TEST(Resolve, HostModeCannotDenyAName) {
  EXPECT_THAT(refusal_of([] { resolved("network = {mode = 'host', deny = 'a.org'}", ""); }),
              HasSubstr("cannot deny the name a.org"));
  EXPECT_THAT(refusal_of([] { resolved("network.mode = 'host'", "ceiling.deny = 'a.org'"); }),
              HasSubstr("ceiling.deny in policy.toml:1"));
  EXPECT_EQ(resolved("network = {mode = 'host', deny = '203.0.113.9'}", "").network.mode,
            NetworkMode::kHost);
  EXPECT_EQ(resolved("network.deny = 'a.org'", "defaults.network.mode = 'host'").network.mode,
            NetworkMode::kInternet);
}

TEST(Resolve, UserNamespacesCannotHideOrProtect) {
  const std::string nested = "sandbox.user_namespaces = true\n";
  EXPECT_TRUE(resolved(nested, "").user_namespaces);
  EXPECT_THAT(refusal_of([&] { resolved(nested + "files.protect = 'x'", ""); }),
              HasSubstr("files.protect cannot be enforced"));
  EXPECT_THAT(refusal_of([&] { resolved(nested, "defaults.files.hide = 'x'"); }),
              HasSubstr("the policy's default files.hide"));
  EXPECT_FALSE(resolved("files.hide = 'x'", "defaults." + nested).user_namespaces);
}

TEST(Resolve, RootIsWithinTheCeiling) {
  const std::string packages = "sandbox.root = 'Packages'";
  EXPECT_EQ(resolved("", "").root, RootLevel::kNone);
  EXPECT_EQ(resolved(packages, "ceiling.root = 'packages'").root, RootLevel::kPackages);
  EXPECT_THAT(
      refusal_of([] { resolved("sandbox.root = 'containers'", "ceiling.root = 'packages'"); }),
      HasSubstr("forbidden by ceiling.root in policy.toml:1"));
  EXPECT_THAT(refusal_of([&] { resolved(packages, "ceiling.user_namespaces = false"); }),
              HasSubstr("forbidden by ceiling.user_namespaces in policy.toml:1"));
  EXPECT_EQ(resolved(packages, "ceiling = {user_namespaces = false, root = 'packages'}").root,
            RootLevel::kPackages);
}

TEST(Resolve, ContainersRefuseWhatTheyCannotEnforceAndADefaultGivesWay) {
  const std::string containers = "sandbox.root = 'containers'\n";
  EXPECT_EQ(resolved(containers, "").root, RootLevel::kContainers);
  for (const char* other : {"share = 'mapped'", "share = 'review'", "network.mode = 'host'",
                            "files.hide = 'x'", "files.protect = 'x'"}) {
    EXPECT_THAT(refusal_of([&] { resolved(containers + other, ""); }),
                HasSubstr("--root packages"));
    EXPECT_EQ(resolved(other, "defaults." + containers).root, RootLevel::kPackages);
  }
}

TEST(Resolve, ARootThatMayMountGetsNoMountThatStoresFilesAsTheOwners) {
  const std::string nested = "sandbox = {root = 'packages', user_namespaces = true}\n";
  EXPECT_TRUE(resolved("sandbox.root = 'packages'", "").shares_sign_in);
  for (const std::string& mounting : {nested, std::string("sandbox.root = 'containers'\n")}) {
    EXPECT_FALSE(resolved(mounting, "").shares_sign_in);
    EXPECT_THAT(refusal_of([&] { resolved(mounting + "sign_in = 'shared'", ""); }),
                HasSubstr("setuid to you"));
  }
  EXPECT_THAT(refusal_of([&] { resolved(nested + "share = 'mapped'", ""); }),
              HasSubstr("setuid to you"));
  EXPECT_FALSE(resolved("share = 'mapped'", "defaults." + nested).user_namespaces);
}

TEST(Resolve, PrivateIdsAreAWholeBlockAboveTheSystems) {
  EXPECT_EQ(policy_of("accounts.root_id_range = '300000-365535'").root_ids.first, 300000U);
  for (const std::string range : {"300000-365534", "0-365535", "2147483000-2147549183"}) {
    EXPECT_THAT(refusal_of([&] { policy_of("accounts.root_id_range = '" + range + "'"); }),
                HasSubstr("policy.toml:1"));
  }
}

TEST(Bind, ClampsWhatItCanAndThrowsForTheRest) {
  const Settings settings = bound(R"(expires = "1y"
limits.memory = "1T"
network = {allow = ["localhost:80", "a.org"], publish = [5432, 3000]})",
                                  kStrictPolicy);
  EXPECT_EQ(settings.limits.memory_bytes.value, 16 * kGiB);
  EXPECT_EQ(settings.expires, 90 * 24h);
  EXPECT_THAT(settings.network.allow, ElementsAre("a.org"));
  EXPECT_THAT(settings.network.publish, testing::Optional(ElementsAre(PortMapping{3000, 3000})));
  for (const char* text : {"network.mode = 'host'", "sandbox.gpu = true"}) {
    EXPECT_THAT(refusal_of([&] { bound(text, kStrictPolicy); }), HasSubstr("is forbidden by"));
  }
}

TEST(Resolve, AnOldRequestDoesNotBlockAnotherChange) {
  const Policy policy = policy_of(kStrictPolicy);
  const Json before = from_toml("limits.memory = '1T'\nnetwork.allow = '10.9.9.9'");
  const auto after_adding = [&](const char* text) {
    return resolve_settings(apply_edit(before, {{"add", from_toml(text)}}, {}), policy,
                            ceiling_for(policy, {}), kMachine, before);
  };
  EXPECT_THAT(after_adding("network.allow = 'a.org'").network.allow, ElementsAre("a.org"));
  EXPECT_EQ(after_adding("network.deny = 'a.org'").limits.memory_bytes.value, 16 * kGiB);
  EXPECT_THAT(refusal_of([&] { after_adding("network.allow = '10.8.8.8'"); }),
              HasSubstr("\"10.8.8.8\" in network.allow is forbidden"));
}

TEST(Groups, ReplaceKeyByKeyAndTheMostGenerousWins) {
  const Policy policy = policy_of(R"([ceiling]
agents = 10
memory = "32G"
gpu = false
[groups.students.ceiling]
agents = 2
memory = "4G"
deny = ["*.a.org", "b.org"]
reserved_ports = [5432, 6379]
project_roots = ["/home"]
expose_roots = ["/data"]
[groups."ML Lab@example.org".ceiling]
memory = "unlimited"
gpu = true
deny = ["x.a.org"]
reserved_ports = [6379]
project_roots = "any"
expose_roots = ["/models"])");
  EXPECT_EQ(ceiling_for(policy, {"other"}).agents, 10U);
  EXPECT_EQ(ceiling_for(policy, {"students"}).limits.memory_bytes.value, 4 * kGiB);
  EXPECT_FALSE(ceiling_for(policy, {"students"}).gpu);

  const Ceiling both = ceiling_for(policy, {"students", "ML Lab@example.org"});
  EXPECT_EQ(both.agents, 2U);
  EXPECT_EQ(both.source("agents"), "groups.students.ceiling.agents in policy.toml:6");
  EXPECT_EQ(both.limits.memory_bytes, Limit{});
  EXPECT_TRUE(both.gpu);
  EXPECT_THAT(both.deny, ElementsAre("x.a.org"));
  EXPECT_THAT(both.reserved_ports, ElementsAre(6379));
  EXPECT_EQ(both.project_roots, std::nullopt);
  EXPECT_THAT(both.expose_roots, UnorderedElementsAre("/data", "/models"));
  EXPECT_EQ(Json(both).get<Ceiling>(), both);
}

TEST(PolicyText, HasTheWorkstationsOwnKeys) {
  const Policy policy =
      policy_of("accounts.uid_range = '70000 - 70999'\ngateway.proxy = 'Proxy.example:3128/'");
  EXPECT_EQ(std::tuple(policy.first_uid, policy.last_uid, policy.has_own_uid_range),
            std::tuple(70000U, 70999U, true));
  EXPECT_EQ(policy.upstream_proxy, "http://proxy.example:3128");
  EXPECT_EQ(policy.running_agents, std::nullopt);
  EXPECT_EQ(policy_of("workstation.running_agents = '200'").running_agents, 200U);
  EXPECT_FALSE(policy_of("[accounts]").has_own_uid_range);
}

TEST(PolicyText, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"[celing]", "nearest known key is ceiling"},
      {"[limits]", "nearest known key is defaults.limits"},
      {"agents = 3", "nearest known key is ceiling.agents"},
      {"ceiling.agent = 3", "nearest known key is ceiling.agents"},
      {"running_agents = 3", "nearest known key is workstation.running_agents"},
      {"ceiling = 3", "ceiling must be a section"},
      {"defaults.limits.memory = 8", "defaults.limits.memory: \"8\" has no unit"},
      {"defaults.files.copy = '~/../bob'", "not an absolute path"},
      {"groups.staff.agents = 3", "[groups.NAME.ceiling]"},
      {"ceiling.network_modes = []", "no mode to use"},
      {"ceiling.local_allow = 'db.example'", "not an address or a range"},
      {"ceiling.project_roots = '~'", "not an absolute path"},
      {"accounts.uid_range = '0-70000'", "keeps for itself"},
      {"accounts.uid_range = '65000-66000'", "keeps for itself"},
      {"accounts.uid_range = 70000", "not a range"},
      {"gateway.proxy = 'https://proxy.example:1'", "not an http:// host and port"},
      {"gateway.proxy = 'http://a:b@proxy.example:1'", "needs a password"}};
  for (const auto& one : cases) {
    EXPECT_THAT(refusal_of([&] { policy_of("\n" + one.first); }),
                AllOf(HasSubstr("policy.toml:2: "), HasSubstr(one.second)));
  }
}

TEST(ExamplePolicy, ChangesNothingUntilItsLinesAreUncommented) {
  const std::string text = read_file(AGENTUSER_SOURCE_DIR "/packaging/policy/policy.toml");
  EXPECT_EQ(resolved("", text), resolved("", ""));
  const Policy active = policy_of(std::regex_replace(text, std::regex("\n#([^ \n])"), "\n$1"));
  EXPECT_EQ(ceiling_for(active, {}).sources.size(), ceiling_schema().size());
  EXPECT_TRUE(active.has_own_uid_range);
}

class PolicyDirectory : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(top_.data()), nullptr);
    make_directory(path("policy.d"), 0755);
  }
  void TearDown() override { remove_tree(top_); }

  [[nodiscard]] std::string path(const std::string& name) const { return join_path(top_, name); }
  void write(const std::string& name, const std::string& text, mode_t mode = 0644) const {
    replace_file(path(name), text, mode);
  }
  [[nodiscard]] Policy load() const { return parse_policy(read_policy_files(top_, ::geteuid())); }
  [[nodiscard]] std::string refusal() const {
    return refusal_of([&] { return load(); });
  }

 private:
  std::string top_ = "/tmp/agentuser-policy-XXXXXX";
};

TEST_F(PolicyDirectory, LaterFilesReplaceKeys) {
  EXPECT_EQ(load(), Policy{});
  EXPECT_EQ(parse_policy(read_policy_files(path("missing"))), Policy{});
  write("policy.toml", "ceiling = {agents = 1, gpu = false}");
  write("policy.d/20-b.toml", "ceiling.agents = 3");
  write("policy.d/10-a.toml", "ceiling.agents = 2");
  write("policy.d/30-c.toml.dpkg-old", "not read");
  write("policy.d/.#30-c.toml", "not read");
  const Ceiling ceiling = ceiling_for(load(), {});
  EXPECT_EQ(ceiling.agents, 3U);
  EXPECT_FALSE(ceiling.gpu);
  EXPECT_EQ(ceiling.source("agents"), "ceiling.agents in " + path("policy.d/20-b.toml:1"));
}

TEST_F(PolicyDirectory, RefusesWhatOthersCanWrite) {
  write("policy.toml", "", 0664);
  EXPECT_THAT(refusal(), HasSubstr("chmod go-w " + path("policy.toml")));
  write("policy.toml", "");
  make_directory(path("policy.d"), 01777);
  EXPECT_THAT(refusal(), HasSubstr("chmod go-w " + path("policy.d")));
  make_directory(path("policy.d"), 0755);
  EXPECT_EQ(refusal(), "accepted");
}

TEST_F(PolicyDirectory, ChecksTheWayThatALinkLeads) {
  make_directory(path("site"), 0777);
  ASSERT_EQ(::symlink("../site/a.toml", path("policy.d/a.toml").c_str()), 0);
  write("site/a.toml", "ceiling.agents = 7");
  EXPECT_THAT(refusal(), HasSubstr("can write " + path("site")));
  make_directory(path("site"), 0755);
  EXPECT_EQ(ceiling_for(load(), {}).agents, 7U);
  remove_file(path("site/a.toml"));
  EXPECT_THAT(refusal(), HasSubstr("No such file"));
}

TEST_F(PolicyDirectory, DoesNotWaitForAPipe) {
  ASSERT_EQ(::mkfifo(path("policy.toml").c_str(), 0644), 0);
  EXPECT_THAT(refusal(), HasSubstr("not a regular file"));
}

}  // namespace
}  // namespace agentuser::settings
