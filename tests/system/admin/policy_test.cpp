// The policy, as it acts on agents that are new and on those that run.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

class Policy : public testing::Test {
 protected:
  static Result try_create(const User& owner, const std::string& name,
                           const Arguments& flags = {}) {
    return owner.agentuser(concat({"create", name}, flags), {.cwd = owner.mkdir("src/" + name)});
  }
  static Result fetch(const Agent& agent, const std::string& host) {
    return agent.run({"curl", "-sS", "--max-time", "20", "http://" + host});
  }
  static std::string line(int number) { return PolicyFile::kPath + (":" + std::to_string(number)); }

  Person ada{"ada"};
};

TEST_F(Policy, DefaultsApplyUnlessTheOwnerChooses) {
  ada.write(".vimrc", "set number");
  const PolicyFile policy(R"([defaults]
files.copy = ["~/.vimrc"]
network = {mode = "allowlist", allow = ["example.org"]}
env.SITE = "lab")");
  const Agent plain = ada.create("plain");
  EXPECT_THAT(plain.sh("echo $SITE; cat ~/.vimrc"), PrintsExactly("lab\nset number"));
  EXPECT_THAT(fetch(plain, "example.org"), Prints("hello"));
  EXPECT_THAT(fetch(plain, "example.net"), FailsWith("curl"));

  const Agent wider = ada.create("wider", {"--allow", "example.net"});
  EXPECT_THAT(fetch(wider, "example.org"), Prints("hello"));
  EXPECT_THAT(fetch(wider, "example.net"), Prints("hello"));
}

TEST_F(Policy, ARequestAboveTheCeilingNamesItsLine) {
  const PolicyFile policy(R"([ceiling]
agents = 1
network_modes = ["none", "allowlist"]
local_allow = []
project_roots = ["/home/ada/src"])");
  EXPECT_THAT(try_create(ada, "one", {"--network", "internet"}), FailsWith(line(3)));
  EXPECT_THAT(try_create(ada, "one", {"--allow", "localhost:80"}), FailsWith(line(4)));
  EXPECT_THAT(ada.agentuser({"create", "one", ada.mkdir("elsewhere")}), FailsWith(line(5)));
  EXPECT_THAT(try_create(ada, "one", {"--writable", "~/elsewhere"}), FailsWith(line(5)));
  EXPECT_FALSE(has_account("one"));

  EXPECT_EQ(ada.create("one").status().at("settings").at("network").at("mode"), "allowlist");
  EXPECT_THAT(ada.agentuser({"modify", "one", "--network", "host"}), FailsWith(line(3)));
  EXPECT_THAT(try_create(ada, "two"), FailsWith(line(2)));
}

TEST_F(Policy, AGroupHasItsOwnCeiling) {
  const Person bob("bob", {"agentuser", "staff"});
  const PolicyFile policy("ceiling.agents = 0\ngroups.staff.ceiling.agents = 1");
  EXPECT_THAT(try_create(ada, "one"), FailsWith(line(1)));
  EXPECT_THAT(try_create(bob, "one"), Succeeds());
  EXPECT_THAT(try_create(bob, "two"), FailsWith("groups.staff.ceiling.agents in " + line(2)));
}

TEST_F(Policy, AgentsGetUidsFromItsRange) {
  const PolicyFile policy("accounts.uid_range = '70000-70001'");
  EXPECT_EQ(ada.create("one").uid(), 70000U);
  EXPECT_EQ(ada.create("two").uid(), 70001U);
  EXPECT_THAT(try_create(ada, "three"), FailsWith("accounts.uid_range"));
}

TEST_F(Policy, ANewDenialReachesALoginThatIsRunning) {
  const Agent agent = ada.create("one");
  // One login throughout, so that nothing but the file can have told the daemon.
  Process probe = agent.start(bash(R"(
    fetch() { curl -s -o /dev/null --max-time 20 "http://$1"; }
    fetch example.net; echo reached
    while fetch example.net; do sleep 0.2; done
    fetch example.org; echo denied
    until fetch example.net; do sleep 0.2; done)"));
  probe.wait_for_output("reached");
  {
    const PolicyFile policy("ceiling.deny = ['example.net']");
    probe.wait_for_output("denied");
  }
  EXPECT_THAT(probe.wait(), Succeeds());
}

TEST_F(Policy, ANewDenialReachesAnAgentThatIsKeptBusy) {
  const Agent agent = ada.create("one");
  Process probe = agent.start(bash(R"(
    fetch() { curl -s -o /dev/null --max-time 20 "http://$1"; }
    fetch example.net; echo reached
    while fetch example.net; do sleep 0.2; done
    fetch example.org)"));
  probe.wait_for_output("reached");
  // A dry run holds the agent's lock but applies nothing. These overlap, so the lock is never free.
  std::vector<Process> callers;
  for (int count = 0; count < 8; ++count) {
    callers.push_back(ada.start(bash(
        "while :; do agentuser modify one --expires 1d --dry-run >/dev/null; echo called; done")));
  }
  for (const Process& caller : callers) caller.wait_for_output("called");

  const PolicyFile policy("ceiling.deny = ['example.net']");
  ASSERT_TRUE(eventually([&] { return !probe.running(); }));
  EXPECT_THAT(probe.wait(), Succeeds());
  for (const Process& caller : callers) EXPECT_TRUE(caller.running()) << caller.so_far();
}

TEST_F(Policy, AWithdrawnExposeRootStopsASandboxThatStillShowsIt) {
  const Change roots(
      "mkdir -p /srv/{kept,withdrawn}/set; echo data | tee /srv/{kept,withdrawn}/set/file",
      "rm -r /srv/{kept,withdrawn}");
  const PolicyFile policy("ceiling.expose_roots = ['/srv/kept', '/srv/withdrawn']");
  const Agent kept = ada.create("kept", {"--expose", "/srv/kept/set"});
  const Agent withdrawn = ada.create("withdrawn", {"--expose", "/srv/withdrawn/set"});
  const Process kept_login = keep_busy(kept);
  const Process withdrawn_login = keep_busy(withdrawn);
  // The settings no longer name the directory, but the running sandbox still has it mounted.
  ada.agentuser({"modify", "withdrawn", "--set", "files.expose=[]"}).check();
  const Arguments read{"cat", "/srv/withdrawn/set/file"};
  EXPECT_THAT(withdrawn.run(read), Prints("data"));

  policy.replace("ceiling.expose_roots = ['/srv/kept']");
  EXPECT_TRUE(eventually([&] { return !withdrawn_login.running(); }));
  EXPECT_THAT(withdrawn.run(read), FailsWith("No such file or directory"));
  EXPECT_THAT(kept.run({"cat", "/srv/kept/set/file"}), Prints("data"));
  EXPECT_TRUE(kept_login.running());
}

TEST_F(Policy, AnAgentThatItCannotBindIsStopped) {
  const Agent host = ada.create("host", {"--network", "host"});
  const Agent plain = ada.create("plain");
  Process host_login = keep_busy(host);
  const Process plain_login = keep_busy(plain);

  const PolicyFile policy("ceiling.network_modes = ['none', 'internet']");
  EXPECT_TRUE(eventually([&] { return !has_processes(host); }));
  EXPECT_TRUE(plain_login.running());
  EXPECT_THAT(host.run({"true"}), FailsWith(line(1)));
  EXPECT_THAT(audit_trail("host"), HasSubstr("stopped host: network.mode"));

  ada.agentuser({"modify", "host", "--network", "internet"}).check();
  EXPECT_THAT(host.run({"true"}), Succeeds());
}

TEST_F(Policy, AnOlderAgentCanStillBeChanged) {
  const Agent agent = ada.create("one", {"--allow", "localhost:8080"});
  const PolicyFile policy(
      "ceiling.local_allow = []\ndefaults = {expires = '1d', share = 'mapped'}");
  EXPECT_THAT(ada.agentuser({"deny", "one", "example.net"}), Succeeds());
  const Json settings = agent.status().at("settings");
  EXPECT_THAT(settings.at("network").at("allow"), IsEmpty());
  EXPECT_EQ(settings.at("expires"), "never");
  EXPECT_EQ(settings.at("share"), "acl");
}

TEST_F(Policy, AnInvalidOneStopsNewAgentsAndLoginsOnly) {
  const Agent agent = ada.create("one");
  const Process login = keep_busy(agent);
  const PolicyFile policy("[ceiling]\nagnets = 3");
  EXPECT_THAT(try_create(ada, "two"), AllOf(FailsWith(line(2)), FailsWith("ceiling.agents")));
  EXPECT_THAT(agent.run({"true"}), FailsWith(line(2)));
  EXPECT_THAT(agent.ssh({"true"}), FailsWith(line(2)));
  EXPECT_THAT(ada.agentuser({"doctor"}), FailsWith(line(2)));
  EXPECT_EQ(state_of(agent), "running");
  EXPECT_TRUE(login.running());

  policy.replace("[ceiling]\nagents = 3");
  EXPECT_THAT(agent.ssh({"true"}), Succeeds());
  policy.replace("[");
  EXPECT_THAT(ada.agentuser({"destroy", "one"}), Succeeds());
}

TEST_F(Policy, OneThatAnOwnerCouldWriteIsRefused) {
  const PolicyFile policy("ceiling.agents = 3");
  root().run({"chown", "ada", PolicyFile::kPath}).check();
  EXPECT_THAT(try_create(ada, "one"), FailsWith("does not belong to root"));
  root().run({"chown", "root", PolicyFile::kPath}).check();
  root().run({"setfacl", "--modify", "user:ada:rw", PolicyFile::kPath}).check();
  EXPECT_THAT(try_create(ada, "one"), FailsWith("others than root can write"));
  root().run({"setfacl", "--remove-all", PolicyFile::kPath}).check();
  EXPECT_THAT(try_create(ada, "one"), Succeeds());
}

TEST_F(Policy, DoctorDoubtsWhatIsValidButWouldNotWork) {
  const auto verdict = [&](const std::string& text) {
    return ada.agentuser({"doctor", "--policy", ada.write("policy.toml", text)});
  };
  EXPECT_THAT(verdict("defaults.presets = ['cluade']"), FailsWith("no preset \"cluade\""));
  EXPECT_THAT(verdict("ceiling.lifetime = '6m'"), FailsWith("minutes or months"));
  EXPECT_THAT(verdict("ceiling.lifetime = '6min'"), Prints("is destroyed"));
  EXPECT_THAT(verdict("groups.Users.ceiling.gpu = false"), Prints("no group Users"));
  EXPECT_THAT(verdict("defaults.files.expose = ['/data/sets']"), Prints("is missing here"));
  EXPECT_THAT(verdict("defaults.presets = ['claude']\nceiling.lifetime = '6 months'\n"
                      "groups.users.ceiling.gpu = false\ndefaults.files.expose = ['/srv']"),
              PrintsThat(Not(HasSubstr("warning"))));
}

TEST_F(Policy, DoctorChecksAFileBeforeItIsInstalled) {
  ada.sh("sed -E 's/^#([^ ])/\\1/' /usr/share/agentuser/examples/policy.toml >new.toml").check();
  EXPECT_THAT(ada.agentuser({"doctor", "--policy", "new.toml"}), Prints("valid"));
  ada.write("new.toml", "\xef\xbb\xbf[ceiling]\r\nmemory = 32\r\n");
  EXPECT_THAT(ada.agentuser({"doctor", "--policy", "new.toml"}),
              FailsWith("new.toml:2: ceiling.memory: \"32\" has no unit"));
}

TEST(RunningAgents, AreLimitedForAllOwnersTogether) {
  const Person ada("ada");
  const Person bob("bob");
  const PolicyFile policy("workstation.running_agents = 2");
  const std::array agents{ada.create("one"), ada.create("two"), bob.create("three"),
                          bob.create("four")};
  std::vector<Process> logins;
  for (const Agent& agent : agents) logins.push_back(agent.start({"true"}));
  std::vector<const Agent*> running;
  std::vector<const Agent*> refused;
  for (std::size_t index = 0; index < agents.size(); ++index)
    (logins[index].wait().ok() ? running : refused).push_back(&agents[index]);
  ASSERT_EQ(running.size(), 2);
  EXPECT_THAT(refused[0]->ssh({"true"}), FailsWith("workstation.running_agents allows: 2"));
  EXPECT_THAT(running[0]->run({"true"}), Succeeds());
  root().agentuser({"stop", running[0]->name()}).check();
  EXPECT_THAT(refused[0]->ssh({"true"}), Succeeds());
}

TEST(RunningAgents, HoldNoConnectionToTheBus) {
  const Person ada("ada");
  const Process login = keep_busy(ada.create("one"));
  const auto users = [] {
    return root().sh("busctl list --unique --no-legend | awk '{print $4}'");
  };
  EXPECT_TRUE(eventually(users, PrintsThat(AllOf(HasSubstr("root"), Not(HasSubstr("ada"))))));
}

}  // namespace
}  // namespace agentuser::lab
