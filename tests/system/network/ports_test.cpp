#include "fixture.h"

namespace agentuser::lab {

class Ports : public testing::Test {
 protected:
  Person ada{"ada"};

  /// A server inside that answers every request with the agent's name.
  static Process web_server(const Agent& agent, const std::string& address, int port) {
    agent.sh("echo served by " + agent.name() + " >index.html").check();
    Process server =
        agent.start({"python3", "-um", "http.server", "-b", address, std::to_string(port)});
    server.wait_for_output("Serving");
    return server;
  }

  /// From inside ports to outside ports.
  static std::map<int, int> published(const Agent& agent) {
    std::map<int, int> ports;
    const Json status = agent.status();
    for (const Json& port : status.at("ports")) ports[port.at("inside")] = port.at("outside");
    return ports;
  }

  static Arguments visit(const std::string& host, int port) {
    return fetch("http://" + host + ":" + std::to_string(port) + "/");
  }
};

TEST_F(Ports, ARangeInThePolicyLeavesTheUsualPortsToPeople) {
  const Person bob("bob");
  const Agent agent = ada.create("myproj");
  const Process server = web_server(agent, "127.0.0.1", 8888);
  const Arguments bind{"python3", "-c", "import socket; socket.create_server(('127.0.0.1', 8888))"};
  ASSERT_EQ(published(agent).at(8888), 8888);
  EXPECT_THAT(bob.run(bind), FailsWith("Address already in use"));

  const Change range =
      policy("ceiling.ports = '30000-30999'\ngroups.ada.ceiling.ports = '20000-20099'");
  EXPECT_TRUE(eventually([&] { return published(agent)[8888] == 20088; }));
  EXPECT_THAT(bob.run(bind), Succeeds());
  EXPECT_THAT(ada.run(visit("localhost", 20088)), Prints("served by"));
  EXPECT_TRUE(logs(agent, {{"message", "8888 is outside the policy's range"}}));
}

TEST_F(Ports, TheOwnerConnectsAndNobodyElse) {
  const Person bob("bob");
  const Agent agent = ada.create("myproj");
  const Process v4 = web_server(agent, "127.0.0.1", 3000);
  const Process v6 = web_server(agent, "::1", 3001);
  for (const int port : {3000, 3001}) {
    for (const char* host : {"127.0.0.1", "[::1]", "[::ffff:127.0.0.1]"}) {
      EXPECT_TRUE(eventually([&] { return ada.run(visit(host, port)); }, Prints("served by")));
      EXPECT_THAT(bob.run(visit(host, port)), IsReset());
    }
  }
  EXPECT_THAT(root().run(visit("localhost", 3000)), IsReset());
  EXPECT_THAT(lan().run(visit("192.168.50.10", 3000)), ExitsWith(7));
  const Agent neighbour = ada.create("other", {"--allow", "localhost:3000"});
  EXPECT_THAT(neighbour.run(visit("localhost", 3000)), IsReset());
  EXPECT_TRUE(logs(agent, {{"event", "port"}, {"message", "uid " + std::to_string(bob.uid())}}));
}

TEST_F(Ports, ALoginCallbackOnARandomPortComesAndGoes) {
  const Agent agent = ada.create("myproj");
  Process login = agent.start({"python3", "-uc", R"(
import socket
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], "waiting")
print(listener.accept()[0].makefile().readline())
)"});
  login.wait_for_output("waiting");
  const std::string port = std::to_string(std::stoi(login.so_far().out));
  EXPECT_TRUE(
      eventually([&] { return ada.sh("echo code=42 | nc -N localhost " + port); }, Succeeds()));
  EXPECT_THAT(login.wait(), Prints("code=42"));
  EXPECT_THAT(published(agent), testing::IsEmpty());
}

TEST_F(Ports, TwoAgentsListenOnOnePort) {
  const Agent first = ada.create("first");
  const Agent second = ada.create("second");
  const Process first_server = web_server(first, "127.0.0.1", 3000);
  EXPECT_EQ(published(first)[3000], 3000);
  const Process second_server = web_server(second, "127.0.0.1", 3000);
  const int moved = published(second)[3000];

  EXPECT_THAT(ada.run(visit("localhost", 3000)), Prints("served by first"));
  EXPECT_THAT(ada.run(visit("localhost", moved)), Prints("served by second"));
  EXPECT_THAT(ada.agentuser({"status", "second"}), Prints(std::to_string(moved)));
  EXPECT_TRUE(logs(second, {{"event", "port"}, {"port", 3000}, {"published", moved}}));
}

TEST_F(Ports, APortThatIsTakenInOneFamilyIsNotUsedInTheOther) {
  const Process taken =
      serve(ada, 3000, {"socat", "TCP6-LISTEN:3000,bind=[::1],reuseaddr", "PIPE"});
  const Agent agent = ada.create("myproj");
  const Process server = web_server(agent, "0.0.0.0", 3000);
  EXPECT_THAT(ada.run(visit("[::1]", published(agent)[3000])), Prints("served by"));
  EXPECT_THAT(ada.run(visit("127.0.0.1", 3000)), ExitsWith(7));
}

TEST_F(Ports, OnlyListedPortsArePublished) {
  const Agent agent = ada.create("myproj", {"--set", R"(network.publish=["8081:80"])"});
  const Process listed = web_server(agent, "127.0.0.1", 80);
  const Process unlisted = web_server(agent, "127.0.0.1", 3000);
  EXPECT_THAT(published(agent), testing::ElementsAre(testing::Pair(80, 8081)));
  EXPECT_THAT(ada.run(visit("localhost", 8081)), Prints("served by"));
  EXPECT_THAT(ada.run(visit("localhost", 3000)), ExitsWith(7));

  ada.agentuser({"modify", "myproj", "--set", "network.publish=none"}).check();
  EXPECT_THAT(ada.run(visit("localhost", 8081)), ExitsWith(7));
}

TEST_F(Ports, AtMost32AndNoneLowOrReserved) {
  const Change reserved = policy("[ceiling]\nreserved_ports = [4000]");
  const Agent agent = ada.create("myproj");
  const Process servers = agent.start({"python3", "-uc", R"(
import signal, socket
held = [socket.create_server(("127.0.0.1", port)) for port in [443, *range(4000, 4040)]]
print("ready")
signal.pause()
)"});
  servers.wait_for_output("ready");
  const std::map<int, int> ports = published(agent);
  ASSERT_EQ(ports.size(), 32U);
  EXPECT_EQ(ports.begin()->second, 4001);
  for (const char* reason : {"below 1024", "the policy reserves it", "32 ports"}) {
    EXPECT_TRUE(logs(agent, {{"event", "port"}, {"message", reason}}));
  }
}

}  // namespace agentuser::lab
