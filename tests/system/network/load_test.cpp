#include "fixture.h"

namespace agentuser::lab {

class Load : public testing::Test {
 protected:
  Person ada{"ada"};
  Agent agent = ada.create("myproj", allowlist({"example.org"}));
};

TEST_F(Load, AThousandConnectionsAndAGibibyteArriveIntactInFiftyMebibytes) {
  const std::string files = kWebFiles;
  // Sparse, with random stretches that would show a lost or repeated piece.
  const Change made(
      "cd " + files +
          "; head -c 65536 /dev/urandom >small; truncate -s 1G large;"
          "for n in $(seq 0 331 16383); do"
          "  dd if=/dev/urandom of=large bs=64K seek=$n count=1 conv=notrunc status=none; done",
      "cd " + files + "; rm small large");
  const std::string small_sum = root().sh("sha256sum <" + files + "/small | cut -c-64").text();
  EXPECT_THAT(agent.run({"python3", "-c", R"(
import hashlib, http.client, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
clients = [http.client.HTTPConnection("example.org") for _ in range(1000)]
for client in clients:
    client.request("GET", "/files/small")
print(sum(hashlib.sha256(c.getresponse().read()).hexdigest() == sys.argv[1] for c in clients))
)",
                         small_sum}),
              PrintsExactly("1000\n"));
  EXPECT_THAT(agent.sh("curl -sS http://example.org/files/large | cksum"),
              PrintsExactly(root().sh("cksum <" + files + "/large").out));

  const std::string peak_kib =
      root().sh("awk '/VmHWM/ {print $2}' /proc/" + gateway_pid(agent) + "/status").text();
  EXPECT_LT(std::stoi(peak_kib), 50 * 1024);
  const auto logged_connections = [&] {
    int total = 0;
    for (const Json& entry : agent.log()) {
      if (entry.at("event") == "connection") total += entry.value("count", 1);
    }
    return total;
  };
  EXPECT_TRUE(eventually(logged_connections, testing::Eq(1001)));
  EXPECT_LT(agent.log().size(), 200U);
}

TEST_F(Load, AConnectionPastTheLimitIsRefusedAndTheOthersGoOn) {
  const Arguments hold_half{"python3", "-uc", R"(
import resource, signal, socket
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
server = socket.gethostbyname("example.org"), 80
held = [socket.create_connection(server) for _ in range(2048)]
held[-1].sendall(b"GET / HTTP/1.1\r\nHost: example.org\r\n\r\n")
print(held[-1].recv(99))
signal.pause()
)"};
  const Process first = agent.start(hold_half);
  const Process second = agent.start(hold_half);
  first.wait_for_output("200 OK");
  second.wait_for_output("200 OK");
  const auto visit = [&] { return agent.run(curl({"-4", "http://example.org/"})); };
  EXPECT_THAT(visit(), IsReset());
  EXPECT_TRUE(logs_denial(agent, "example.org", "4096 connections are open"));
  second.kill(SIGTERM);
  EXPECT_TRUE(eventually(visit, IsGreeted()));
}

TEST_F(Load, MalformedAndStalledInputCostsOnlyItsOwnConnection) {
  agent.run({"true"}).check();
  const std::string pid = gateway_pid(agent);
  const Process client = agent.start({"python3", "-uc", R"(
import random, signal, socket
def opened(host, port, first):
    connection = socket.create_connection((host, port))
    connection.sendall(first)
    return connection
random.seed(4)
datagrams = socket.socket(type=socket.SOCK_DGRAM)
for size in range(200):
    datagrams.sendto(b"id\1\0\0\1" + random.randbytes(size), ("127.0.0.53", 53))
stalled = [opened("127.0.0.53", 53, b"\0"), opened("example.org", 443, b"\x16\3\1\2\0\1"),
           opened("example.org", 80, b"GET / HTTP/1.1\r\nHo")]
for port, first in [(443, b"\x16\3\1\0\5\1\0\0\1x"), (443, b"\0nonsense"),
                    (80, b"GET / HTTP/1.1\r\nHost example.net\r\n\r\n"),
                    (80, b"GET / HTTP/1.1\r\nX: " + b"x" * 40000)]:
    try:
        print("answered", opened("example.org", port, first).recv(99))
    except ConnectionError:
        print("reset")
print("waiting")
signal.pause()
)"});
  client.wait_for_output("waiting\n");
  EXPECT_EQ(client.so_far().out, "reset\nreset\nreset\nreset\nwaiting\n");
  EXPECT_THAT(agent.run(fetch("https://example.org/")), IsGreeted());
  EXPECT_EQ(gateway_pid(agent), pid);
  for (const char* reason : {"TLS hello is malformed", "not TLS", "request is malformed", "32"}) {
    EXPECT_TRUE(logs_denial(agent, "example.org", reason));
  }
}

TEST_F(Load, AnOwnerReadsTheirOwnLogOnly) {
  const Person bob("bob");
  agent.run(fetch("https://example.org/")).check();
  EXPECT_TRUE(eventually(
      [&] {
        return ada.agentuser({"log", "myproj"});
      },
      Prints("allowed example.org:443")));
  const Result refused = bob.agentuser({"log", "myproj"});
  EXPECT_THAT(refused, FailsWith("administrator"));
  EXPECT_EQ(refused.out, "");
}

}  // namespace agentuser::lab
