#include "fixture.h"

namespace agentuser::lab {

class Allowlist : public testing::Test {
 protected:
  Person ada{"ada"};
};

TEST_F(Allowlist, ReachesWhatIsListedInBothFamilies) {
  const Agent agent = ada.create(
      "myproj", allowlist({"HTTPS://Example.org/docs", "*.example.org", "203.0.113.0/28:8080"}));
  EXPECT_THAT(agent.run(curl({"-4", "https://example.org/"})), Prints("at 198.51.100.10"));
  EXPECT_THAT(agent.run(curl({"-6", "https://example.org/"})), Prints("at 2001:db8:100::10"));
  EXPECT_THAT(agent.run(fetch("http://v4.example.org/")), IsGreeted());
  EXPECT_THAT(agent.run(fetch("http://v6.example.org/")), IsGreeted());
  EXPECT_THAT(agent.run(fetch("http://203.0.113.5:8080/")), IsGreeted());
  EXPECT_THAT(agent.run({"dig", "+short", "+tcp", "example.org"}), Prints("198.51.100.10"));
  EXPECT_THAT(agent.run({"env"}), PrintsThat(Not(testing::ContainsRegex("_(proxy|PROXY)="))));

  EXPECT_THAT(agent.run(fetch("http://example.org:8080/")), IsReset());
  EXPECT_THAT(agent.run(fetch("http://203.0.113.5/")), IsReset());
  EXPECT_THAT(agent.run(fetch("http://203.0.113.16:8080/")), IsReset());
  EXPECT_TRUE(logs(agent, {{"verdict", "allowed"}, {"host", "v6.example.org"}, {"port", 80}}));
  EXPECT_TRUE(logs(agent, {{"verdict", "denied"}, {"host", "example.org"}, {"port", 8080}}));
}

TEST_F(Allowlist, NeitherAnUnlistedNameNorItsQueryNorItsAddressGetsOut) {
  const DnsName unlisted("unlisted.example.net", {"203.0.113.77"});
  const Agent agent = ada.create("myproj", allowlist({"example.org"}));
  const auto logged = dns_log().size();
  EXPECT_THAT(agent.run(fetch("https://unlisted.example.net/")), IsNotResolved());
  EXPECT_THAT(agent.run({"dig", "unlisted.example.net", "TXT"}), Prints("NXDOMAIN"));
  EXPECT_THAT(agent.run({"dig", "+tcp", "unlisted.example.net"}), Prints("NXDOMAIN"));
  const Arguments ask_resolver{"dig", "+tries=1", "@192.168.50.1"};
  EXPECT_THAT(agent.run(concat(ask_resolver, {"unlisted.example.net"})), FailsWith("refused"));
  EXPECT_THAT(agent.run(concat(ask_resolver, {"+tcp", "unlisted.example.net"})),
              FailsWith("connection reset"));
  EXPECT_THAT(agent.run(fetch("http://203.0.113.77/")), IsReset());

  EXPECT_THAT(agent.run({"dig", "example.org", "TXT"}), Succeeds());
  EXPECT_TRUE(eventually([&] { return dns_log().substr(logged); }, HasSubstr("[TXT] example.org")));
  EXPECT_THAT(dns_log().substr(logged), Not(HasSubstr("unlisted")));
  EXPECT_TRUE(logs_denial(agent, "unlisted.example.net", "not on the allow list"));
  EXPECT_TRUE(logs_denial(agent, "203.0.113.77", "not on the allow list"));

  EXPECT_THAT(ada.run(concat(ask_resolver, {"unlisted.example.net"})), Prints("203.0.113.77"));
  EXPECT_THAT(ada.run(fetch("http://203.0.113.77/")), IsGreeted());
}

TEST_F(Allowlist, AnotherNameOnAnAllowedAddressIsRefused) {
  const Agent agent = ada.create("myproj", allowlist({"example.org"}));
  const std::vector<Arguments> probes{
      curl({"--connect-to", "::example.org", "https://www.example.org/"}),
      curl({"-H", "Host: www.example.org", "http://example.org/"}),
      curl({"--request-target", "http://www.example.org/", "http://example.org/"}),
      // The second request goes down the connection that the first opened.
      curl({"http://example.org/", "--next", "-sS", "-H", "Host: www.example.org",
            "http://example.org/"}),
  };
  const auto logged = web_log().size();
  for (const Arguments& probe : probes) EXPECT_THAT(agent.run(probe), IsReset());
  EXPECT_THAT(agent.run(curl({"-k", "https://198.51.100.10/"})), IsReset());
  EXPECT_THAT(agent.run(fetch("http://198.51.100.10/")), IsReset());
  EXPECT_THAT(web_log().substr(logged), Not(HasSubstr("www.example.org")));
  EXPECT_TRUE(logs_denial(agent, "www.example.org", "not on the allow list"));

  ada.agentuser({"allow", "myproj", "www.example.org"}).check();
  for (const Arguments& probe : probes) {
    EXPECT_THAT(agent.run(probe), Prints("hello from www.example.org"));
  }
}

TEST_F(Allowlist, UdpDoesNotGetOut) {
  const Process server = internet().start({"socat", "-u", "UDP4-RECV:4433", "STDOUT"});
  const Agent agent = ada.create("myproj", allowlist({"198.51.100.10"}));
  const auto send = [](const std::string& text) {
    return "echo " + text + " >/dev/udp/198.51.100.10/4433";
  };
  const auto arrives = [&](const std::string& text) {
    return eventually([&] { return ada.sh(send(text)).ok() ? server.so_far().out : ""; },
                      HasSubstr(text));
  };
  ASSERT_TRUE(arrives("before"));
  EXPECT_THAT(agent.sh(send("inside")), Succeeds());
  ASSERT_TRUE(arrives("after"));
  EXPECT_THAT(server.so_far().out, Not(HasSubstr("inside")));
}

TEST_F(Allowlist, ANameOnALocalAddressNeedsThatAddressToo) {
  const Agent agent = ada.create("myproj", allowlist({"database.lan.example"}));
  EXPECT_THAT(agent.run(fetch("https://database.lan.example/")), IsReset());
  EXPECT_THAT(agent.run(fetch("http://[::ffff:10.1.2.3]/")), IsReset());
  EXPECT_TRUE(logs_denial(agent, "database.lan.example", "local address 10.1.2.3"));

  ada.agentuser({"allow", "myproj", "10.1.2.3:443"}).check();
  EXPECT_THAT(agent.run(fetch("https://database.lan.example/")), IsGreeted());
  EXPECT_THAT(agent.run(fetch("http://database.lan.example/")), IsReset());
}

TEST_F(Allowlist, LocalhostLeadsToOneServiceOfTheWorkstation) {
  const auto service = [&](int port, const std::string& address) {
    return serve(ada, port, {"python3", "-m", "http.server", "-b", address, std::to_string(port)});
  };
  const Process allowed = service(11434, "::1");
  const Process other = service(11435, "127.0.0.1");
  const Agent agent = ada.create("myproj", allowlist({"localhost:11434"}));
  for (const std::string host : {"localhost", "127.0.0.1", "[::1]"}) {
    EXPECT_THAT(agent.run(fetch("http://" + host + ":11434/")), Prints("Directory listing"));
  }
  EXPECT_THAT(ada.run(fetch("http://localhost:11435/")), Prints("Directory listing"));
  EXPECT_THAT(agent.run(fetch("http://localhost:11435/")), ExitsWith(7));
  EXPECT_EQ(agent.status()["ports"], Json::array());

  ada.agentuser({"deny", "myproj", "localhost:11434"}).check();
  EXPECT_THAT(agent.run(fetch("http://localhost:11434/")), IsReset());
}

TEST_F(Allowlist, RunEndsByNamingWhatWasDeniedAndTheCommandWorks) {
  const Agent agent = ada.create("myproj", allowlist({"example.org"}));
  const Result denied = agent.sh("curl -s https://example.net/ || curl -s example.org:8080");
  EXPECT_THAT(denied, FailsWith("agentuser allow myproj example.net"));
  EXPECT_THAT(denied, FailsWith("example.org:8080"));

  ada.agentuser({"allow", "myproj", "example.net"}).check();
  const Result allowed = agent.run(fetch("https://example.net/"));
  EXPECT_THAT(allowed, IsGreeted());
  EXPECT_EQ(allowed.err, "");
}

}  // namespace agentuser::lab
