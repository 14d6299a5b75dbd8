// Nothing that has been added since release 0.1.0 gets past a policy that was written for it.
#include "bridge/forge.h"
#include "previous_release.h"

namespace agentuser::lab {
namespace {

/// Release 0.1.0 has accepted this policy, and has made an agent under it.
class OldPolicy : public Upgrade {
 protected:
  Agent upgrade_under(const std::string& text, const Arguments& flags = {}) {
    policy_.emplace(text);
    root().agentuser({"doctor", "--policy", PolicyFile::kPath}).check();
    Agent agent = ada.create("old", flags);
    upgrade();
    return agent;
  }
  void lift_policy() { policy_.reset(); }

  Person ada{"ada"};

 private:
  std::optional<PolicyFile> policy_;
};

TEST_F(OldPolicy, BoundsRootForksAndMoves) {
  upgrade_under(R"([ceiling]
      agents = 1
      project_roots = ["/home/ada/src"]
      [groups.agentuser.ceiling]
      user_namespaces = false)");
  const std::vector<std::pair<Arguments, std::string>> requests{
      {{"modify", "old", "--project", ada.mkdir("elsewhere")}, "ceiling.project_roots"},
      {{"fork", "old", "copy"}, "ceiling.agents"},
      {{"modify", "old", "--root", "packages"}, "ceiling.user_namespaces"},
      {{"modify", "old", "--root", "containers"}, "ceiling.user_namespaces"}};
  for (const auto& [request, key] : requests) EXPECT_THAT(ada.agentuser(request), FailsWith(key));
  lift_policy();
  for (const auto& request : requests) EXPECT_THAT(ada.agentuser(request.first), Succeeds());
}

TEST_F(OldPolicy, BoundsTokensForAHost) {
  const Agent agent = upgrade_under("ceiling = {deny = ['example.net'], local_allow = []}");
  const std::map<std::string, std::string> hosts{{"DENIED", "example.net"},
                                                 {"LOCAL", "database.lan.example"}};
  for (const auto& [variable, host] : hosts)
    ada.agentuser({"secret", "set", "old", variable, "--host", host}, {.input = "token"}).check();
  const Arguments allow{"allow", "old", "10.1.2.3"};
  EXPECT_THAT(ada.agentuser(allow), FailsWith("ceiling.local_allow"));
  EXPECT_THAT(agent.sh("curl -sS $DENIED_URL"), Prints("denied by the rule example.net"));
  EXPECT_THAT(agent.sh("curl -sS $LOCAL_URL"), Prints("local address"));

  lift_policy();
  EXPECT_THAT(ada.agentuser(allow), Succeeds());
  EXPECT_THAT(agent.sh("curl -sS $DENIED_URL"), Prints("hello from example.net"));
  EXPECT_THAT(agent.sh("curl -sS $LOCAL_URL"), Prints("hello from database.lan.example"));
}

TEST_F(OldPolicy, BoundsTheRemotesThatAreLent) {
  const Forge forge;
  const Process ssh_agent = start_ssh_agent(ada, "agent.socket");
  ada.sh("git clone -q " + Forge::url(Transport::kSsh, "app") + R"( src/old; cd src/old
         git remote add local git@database.lan.example:forge/app.git; git fetch -q local)")
      .check();
  const Agent agent = upgrade_under("ceiling = {deny = ['git.example.org'], local_allow = []}");
  ada.agentuser({"modify", "old", "--set", "git.fetch=true"}).check();
  EXPECT_THAT(agent.sh("git fetch origin"), FailsWith("denied by the rule git.example.org"));
  EXPECT_THAT(agent.sh("git fetch local"), FailsWith("which the policy does not let"));

  const auto fetch = [&] { return agent.sh("git fetch origin; git fetch local"); };
  lift_policy();
  EXPECT_TRUE(eventually(fetch, Succeeds()));
  const PolicyFile offline("ceiling.network_modes = ['none']");
  EXPECT_TRUE(eventually(fetch, FailsWith("Could not resolve hostname")));
}

TEST_F(OldPolicy, BoundsTheHostsOfANewPreset) {
  const DnsName name("cdn.playwright.dev", {"198.51.100.60"});
  ada.mkdir(".cache/ms-playwright");
  const Agent agent =
      upgrade_under("ceiling.deny = ['*.playwright.dev']", {"--network", "allowlist"});
  const auto download = [&] { return agent.sh("curl -sS http://cdn.playwright.dev"); };
  EXPECT_THAT(download(), FailsWith("Could not resolve host"));
  lift_policy();
  EXPECT_TRUE(eventually(download, Prints("hello")));
}

TEST_F(OldPolicy, BoundsWhatAToolBringsWithIt) {
  const Change tools("mkdir -p /srv/tools/bin; cp /bin/sh /srv/tools/bin/labsh",
                     "rm -r /srv/tools");
  ada.prepend_path(
      ada.write("bin/greet", "#!/srv/tools/bin/labsh\necho hello\n", 0755).parent_path());
  const Agent agent = upgrade_under("ceiling.expose_roots = []");
  const Arguments interpreter{"test", "-e", "/srv/tools/bin/labsh"};
  EXPECT_THAT(agent.run(interpreter), ExitsWith(1));
  EXPECT_THAT(agent.status().at("left_out").dump(), HasSubstr("expose_roots"));
  lift_policy();
  ada.agentuser({"stop", "old"}).check();
  EXPECT_THAT(agent.run({"greet"}), PrintsExactly("hello\n"));
}

}  // namespace
}  // namespace agentuser::lab
