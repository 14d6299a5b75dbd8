#include "fixture.h"

namespace agentuser::lab {

class UpstreamProxy : public testing::Test {
 protected:
  Person ada{"ada"};
  fs::path configuration = root().write("/run/lab/tinyproxy.conf",
                                        "Port 3128\nListen 192.168.50.20\nLogLevel Connect\n"
                                        "ConnectPort 443\nConnectPort 22\n");
  Process proxy = serve(lan(), 3128, {"tinyproxy", "-d", "-c", configuration});
  Change proxied = policy("[gateway]\nproxy = 'http://192.168.50.20:3128'");
};

TEST_F(UpstreamProxy, CarriesTlsPlainHttpAndOtherProtocols) {
  const Agent agent = ada.create("myproj", allowlist({"*.example.org:*", "10.1.2.3"}));
  EXPECT_THAT(agent.run(fetch("https://www.example.org/")), IsGreeted());
  proxy.wait_for_output("CONNECT www.example.org:443");
  EXPECT_THAT(agent.run(fetch("http://v4.example.org/plain")), Prints("hello from v4.example.org"));
  proxy.wait_for_output("GET http://v4.example.org/plain");
  EXPECT_THAT(agent.sh("head -n1 </dev/tcp/git.example.org/22"), Prints("SSH-2.0"));
  proxy.wait_for_output("CONNECT git.example.org:22");

  EXPECT_THAT(agent.run(fetch("http://www.example.org:8080/")), IsReset());
  EXPECT_TRUE(
      logs(agent, {{"port", 8080}, {"reason", "the upstream proxy refused with status 403"}}));
  EXPECT_THAT(agent.run(curl({"-H", "Host: example.net", "http://www.example.org/"})), IsReset());
  EXPECT_THAT(agent.run(curl({"-x", "192.168.50.20:3128", "http://example.net/"})), IsReset());
  EXPECT_THAT(agent.run(fetch("http://10.1.2.3/")), IsGreeted());
  EXPECT_THAT(proxy.so_far().out, Not(testing::ContainsRegex("example.net|10.1.2.3")));
}

TEST_F(UpstreamProxy, CarriesARequestWithAKey) {
  const std::string provider = "api.anthropic.com";
  const DnsName name(provider, {"198.51.100.50"});
  const Certificate issued = certificate_for({provider});
  const WebSite site("server { listen 443 ssl; server_name " + provider + "; ssl_certificate " +
                     issued.certificate.string() + "; ssl_certificate_key " + issued.key.string() +
                     "; return 200 'a key of $http_x_api_key'; }");
  const Agent agent = ada.create("myproj");
  ada.agentuser({"secret", "set", "myproj", "ANTHROPIC_API_KEY"}, {.input = "sk-lab"}).check();
  EXPECT_THAT(agent.sh("curl -sS $ANTHROPIC_BASE_URL"), Prints("a key of sk-lab"));
  proxy.wait_for_output("CONNECT " + provider + ":443");
}

TEST_F(UpstreamProxy, LooksUpANameThatTheWorkstationCannot) {
  const Agent agent = ada.create("myproj");
  // The proxy shares the lab's resolver, so its attempt is all that there is to see.
  EXPECT_THAT(agent.run(fetch("https://outside.example.org/")), IsReset());
  proxy.wait_for_output("CONNECT outside.example.org:443");
}

}  // namespace agentuser::lab
