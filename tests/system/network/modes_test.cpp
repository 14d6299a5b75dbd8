#include "fixture.h"

namespace agentuser::lab {

class Modes : public testing::Test {
 protected:
  Person ada{"ada"};
  Process workstation_server = serve(
      ada, 8099, {"socat", "TCP6-LISTEN:8099,fork,reuseaddr", R"(SYSTEM:read r; echo hello from)"});

  static Arguments probe(const std::string& host) { return curl({"--http0.9", "http://" + host}); }
};

TEST_F(Modes, InternetIsTheDefaultAndRefusesAllThatIsLocal) {
  const Agent agent = ada.create("myproj");
  for (const char* host : {"example.net", "203.0.113.99:8080", "[2001:db8:100::99]"}) {
    EXPECT_THAT(agent.run(probe(host)), IsGreeted());
  }
  for (const char* host :
       {"printer.lan.example", "campus.lan.example", "10.1.2.3", "192.0.2.20", "[fd00:50::20]",
        "[2001:db8:1::20]", "[::ffff:192.168.50.20]", "192.168.50.10:8099", "192.0.2.10:8099",
        "[2001:db8:1::10]:8099", "localhost:8099", "0.0.0.0:8099"}) {
    EXPECT_THAT(ada.run(probe(host)), IsGreeted());
    EXPECT_THAT(agent.run(probe(host)), IsReset());
  }
  EXPECT_TRUE(logs_denial(agent, "192.0.2.10", "local address"));
}

TEST_F(Modes, ASubnetIsLocalWhileTheWorkstationIsAttachedToIt) {
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.run(probe("203.0.113.130")), IsGreeted());
  {
    const Change attached("ip address add 203.0.113.129/25 dev lo noprefixroute",
                          "ip address del 203.0.113.129/25 dev lo");
    EXPECT_THAT(agent.run(probe("203.0.113.130")), IsReset());
    EXPECT_TRUE(logs_denial(agent, "203.0.113.130", "local address"));
  }
  EXPECT_TRUE(eventually([&] { return agent.run(probe("203.0.113.130")); }, IsGreeted()));
}

TEST_F(Modes, NoneHasOnlyItsOwnLoopbackUntilTheModeChanges) {
  const Agent agent = ada.create("myproj", {"--network", "none"});
  const Process inside = agent.start({"python3", "-um", "http.server", "-b", "127.0.0.1", "3000"});
  inside.wait_for_output("Serving");
  EXPECT_THAT(agent.run(probe("localhost:3000")), Prints("Directory listing"));
  EXPECT_THAT(agent.run(probe("example.org")), IsNotResolved());
  EXPECT_THAT(agent.run(probe("198.51.100.10")), ExitsWith(7));
  EXPECT_THAT(agent.run(probe("localhost:8099")), ExitsWith(7));

  ada.agentuser({"modify", "myproj", "--network", "internet"}).check();
  EXPECT_THAT(agent.run(probe("example.org")), IsGreeted());
  ada.agentuser({"modify", "myproj", "--network", "none"}).check();
  EXPECT_THAT(agent.run(probe("198.51.100.10")), ExitsWith(7));
  EXPECT_TRUE(inside.running());
}

TEST_F(Modes, HostHasTheWorkstationsLoopbackButNotItsLan) {
  const Agent agent = ada.create("myproj", {"--network", "host", "--allow", "10.1.2.3"});
  for (const char* host : {"example.org", "localhost:8099", "10.1.2.3"}) {
    EXPECT_THAT(agent.run(probe(host)), IsGreeted());
  }
  // The filter drops packets, so these can only time out.
  for (const char* host : {"192.168.50.20", "192.0.2.20", "[2001:db8:1::20]"}) {
    EXPECT_THAT(ada.run(probe(host)), IsGreeted());
    EXPECT_THAT(agent.run(concat(probe(host), {"--connect-timeout", "1"})), ExitsWith(28));
  }
}

TEST_F(Modes, TheGatewayIsUnprivilegedAndFilteredAndLeavesNothing) {
  const Agent agent = ada.create("myproj");
  agent.run({"true"}).check();
  const std::string uid = root().run({"ps", "-o", "uid:1=", gateway_pid(agent)}).text();
  EXPECT_THAT(std::stoul(uid), Not(testing::AnyOf(0U, ada.uid(), agent.uid())));
  EXPECT_THAT(
      root().run({"systemctl", "show", gateway_unit(agent)}),
      PrintsThat(testing::AllOf(HasSubstr("ProtectHome=yes"), HasSubstr("ProtectSystem=strict"),
                                HasSubstr("10.0.0.0/8"), HasSubstr("192.0.2.0/24"))));

  const Arguments find_runtime_files{"find", "/run/agentuser-gateway", "-name",
                                     std::to_string(agent.uid())};
  EXPECT_THAT(root().run(find_runtime_files), Prints("agentuser-gateway"));
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_TRUE(eventually([&] { return root().run(find_runtime_files); }, PrintsExactly("")));
}

}  // namespace agentuser::lab
