// Rules, names, resolvers and the gateway itself change under a running agent.
#include "fixture.h"

namespace agentuser::lab {

class Changes : public testing::Test {
 protected:
  Person ada{"ada"};
  /// This server also sends back whatever it receives.
  Process ticker = serve(internet(), 7000,
                         {"socat", "TCP6-LISTEN:7000,fork,reuseaddr",
                          "SYSTEM:while echo tick; do sleep 0.1; done & cat"});

  static Process listen_to_ticks(const Agent& agent, const std::string& host) {
    Process client = agent.start({"bash", "-c", "cat </dev/tcp/" + host + "/7000"});
    client.wait_for_output("tick");
    return client;
  }
};

TEST_F(Changes, ADenialClosesOpenConnectionsAndLeavesTheOthers) {
  const Agent agent = ada.create("myproj");
  Process denied = listen_to_ticks(agent, "example.org");
  const Process other = listen_to_ticks(agent, "example.net");

  ada.agentuser({"deny", "myproj", "example.org"}).check();
  EXPECT_THAT(denied.wait(), FailsWith("Connection reset"));
  EXPECT_THAT(agent.run(fetch("https://example.org/")), IsNotResolved());
  EXPECT_THAT(agent.run(curl({"--connect-to", "::198.51.100.99", "https://example.org/"})),
              IsReset());
  EXPECT_TRUE(logs(agent, {{"verdict", "denied"}, {"port", 7000}, {"reason", "rule example.org"}}));
  EXPECT_TRUE(other.running());

  ada.agentuser({"allow", "myproj", "example.org"}).check();
  EXPECT_THAT(agent.run(fetch("https://example.org/")), IsGreeted());
}

TEST_F(Changes, ClaimingAnotherNameDoesNotHideAConnectionFromADenial) {
  const Agent agent = ada.create("myproj");
  Process disguised = agent.start(bash(R"(exec 7<>/dev/tcp/example.org/7000
    printf 'GET / HTTP/1.1\r\nHost: example.net\r\n\r\n' >&7; cat <&7)"));
  // The request has come back, so the gateway has read the name that it claims.
  disguised.wait_for_output("Host: example.net");
  disguised.wait_for_output("tick");
  ada.agentuser({"deny", "myproj", "example.org"}).check();
  EXPECT_THAT(disguised.wait(), FailsWith("Connection reset"));
}

TEST_F(Changes, ThePolicysDenialBeatsTheOwnersRule) {
  const Agent agent = ada.create("myproj", allowlist({"*.example.org:*"}));
  Process client = listen_to_ticks(agent, "www.example.org");
  const Change denial = policy("[ceiling]\ndeny = ['www.example.org']");
  EXPECT_THAT(client.wait(), FailsWith("Connection reset"));
  EXPECT_THAT(agent.run(fetch("http://v4.example.org/")), IsGreeted());
}

TEST_F(Changes, AnAllowedNameMoves) {
  const DnsName name("moving.example.org", {"198.51.100.31"});
  const Agent agent = ada.create("myproj", allowlist({"moving.example.org", "pinned.example"}));
  EXPECT_THAT(agent.run(fetch("http://moving.example.org/")), Prints("at 198.51.100.31"));
  name.move_to({"203.0.113.32"});
  EXPECT_THAT(agent.run(fetch("http://moving.example.org/")), Prints("at 203.0.113.32"));
  name.move_to({"192.168.50.20"});
  EXPECT_THAT(agent.run(fetch("http://moving.example.org/")), IsReset());

  EXPECT_THAT(agent.run(fetch("http://pinned.example/")), IsNotResolved());
  const Change hosts("echo 203.0.113.33 pinned.example >>/etc/hosts",
                     "sed -i /pinned.example/d /etc/hosts");
  EXPECT_THAT(agent.run(fetch("http://pinned.example/")), Prints("at 203.0.113.33"));
}

TEST_F(Changes, AnAnswerIsUsedAgainOnlyBrieflyAndOnlyIfItHasATimeToLive) {
  const DnsName name("often.example.org", {"198.51.100.31"});
  const Agent agent = ada.create("myproj");
  const auto queries_for_twenty_lookups = [&] {
    const std::string count = "grep -cF 'query[A] often.example.org' /run/lab/dns.log || true";
    const int before = std::stoi(root().sh(count).text());
    agent.sh("for i in {1..20}; do getent ahostsv4 often.example.org; done").check();
    return std::stoi(root().sh(count).text()) - before;
  };
  EXPECT_EQ(queries_for_twenty_lookups(), 20);

  const std::string unit = " $(systemctl show -P FragmentPath lab-dns)";
  const std::string restart = "; systemctl daemon-reload; systemctl restart lab-dns";
  const Change lasting("sed -i 's/--no-resolv/& --local-ttl=3600/'" + unit + restart,
                       "sed -i 's/ --local-ttl=3600//'" + unit + restart);
  EXPECT_LT(queries_for_twenty_lookups(), 20);
  name.move_to({"203.0.113.32"});
  EXPECT_TRUE(eventually([&] { return agent.run(fetch("http://often.example.org/")); },
                         Prints("at 203.0.113.32")));
}

TEST_F(Changes, ResolvConfIsASymlinkAndNamesAnotherServer) {
  const Change symlink(
      "mv /etc/resolv.conf /etc/resolv.before; mkdir /run/resolver;"
      "echo nameserver 192.168.50.1 >/run/resolver/conf; ln -s ../run/resolver/conf "
      "/etc/resolv.conf",
      "mv /etc/resolv.before /etc/resolv.conf; rm -r /run/resolver");
  const Agent agent = ada.create("myproj", allowlist({"example.org"}));
  EXPECT_THAT(agent.run(fetch("https://example.org/")), IsGreeted());

  const auto ask = [&](const std::string& server) {
    root().sh("cd /run/resolver; echo nameserver " + server + " >new; mv new conf").check();
  };
  const auto visit = [&] { return agent.run(fetch("https://example.org/")); };
  ask("127.0.0.1");
  EXPECT_THAT(visit(), IsNotResolved());
  ask("192.168.50.2");
  EXPECT_TRUE(eventually(visit, IsGreeted()));
}

TEST_F(Changes, WithoutItsGatewayAnAgentHasNoNetworkUntilItRestarts) {
  const Agent agent = ada.create("myproj", allowlist({"example.org:*"}));
  // As a client that keeps the answer to its lookup.
  const Arguments remembered = curl({"--connect-to", "::198.51.100.10", "https://example.org/"});
  Process client = listen_to_ticks(agent, "example.org");
  EXPECT_THAT(agent.run(remembered), IsGreeted());
  {
    const std::string gateway = fs::read_symlink("/proc/" + gateway_pid(agent) + "/exe");
    const Change broken("chmod -x " + gateway, "chmod +x " + gateway);
    root().run({"kill", "-KILL", gateway_pid(agent)}).check();
    EXPECT_THAT(client.wait(), FailsWith("Connection reset"));
    EXPECT_THAT(agent.run(remembered), ExitsWith(7));
    EXPECT_THAT(agent.run(fetch("https://example.org/")), IsNotResolved());
  }
  EXPECT_TRUE(eventually([&] { return agent.run(remembered); }, IsGreeted()));
  EXPECT_THAT(agent.run(fetch("https://example.net/")), IsNotResolved());
}

TEST_F(Changes, AGatewayThatWaitsForInitStopsWhenAsked) {
  const Agent agent = ada.create("myproj");
  agent.run({"true"}).check();
  fs::remove("/run/agentuser/sandboxes/" + std::to_string(agent.uid()) + "/gateway/sockets");
  root().run({"kill", "-KILL", gateway_pid(agent)}).check();
  ASSERT_TRUE(eventually(
      [&] {
        return root().run({"cat", "/proc/" + gateway_pid(agent) + "/wchan"});
      },
      Prints("nanosleep")));
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(root().sh("journalctl --sync; journalctl -u " + gateway_unit(agent)),
              PrintsThat(testing::AllOf(HasSubstr("Stopped"), Not(HasSubstr("timed out")))));
}

TEST(AllowCommand, SaysWhyTheRuleIsNotEnough) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj", allowlist({}));
  const DnsName covered("covered.example.org", {"203.0.113.7"});
  const auto allow = [&](const std::string& host) {
    return ada.agentuser({"allow", "myproj", host}).check().err;
  };
  const auto fail_at = [&](const std::string& host, const std::string& port,
                           const std::string& reason) {
    const Result result = agent.run(fetch("http://" + host + ":" + port));
    EXPECT_FALSE(result.ok());
    EXPECT_TRUE(logs_denial(agent, host, reason));
    return result.err;
  };
  EXPECT_EQ(allow("example.org"), "");
  ada.agentuser({"deny", "myproj", "203.0.113.0/24"}).check();
  EXPECT_THAT(allow("covered.example.org"),
              HasSubstr("deny rule 203.0.113.0/24 still comes first"));
  EXPECT_THAT(allow("203.0.113.9"), HasSubstr("deny rule 203.0.113.0/24 still comes first"));
  EXPECT_THAT(fail_at("covered.example.org", "80", "denied by the rule"),
              HasSubstr("covered.example.org: it is denied by the rule 203.0.113.0/24"));

  fail_at("example.org", "8080", "not on the allow list");
  EXPECT_THAT(allow("example.org"),
              HasSubstr("also needs: agentuser allow myproj example.org:8080"));
  EXPECT_EQ(allow("example.org:8080"), "");
  EXPECT_THAT(agent.run(fetch("http://example.org:8080")), IsGreeted());
}

}  // namespace agentuser::lab
