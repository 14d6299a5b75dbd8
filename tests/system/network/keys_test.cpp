#include "fixture.h"

namespace agentuser::lab {

class Keys : public testing::Test {
 protected:
  static constexpr auto kKey = "sk-lab-5e3c7b1f09d24a68";

  Keys() { store("ANTHROPIC_API_KEY"); }

  void store(const std::string& variable) {
    ada.agentuser({"secret", "set", "myproj", variable}, {.input = std::string(kKey) + "\n"})
        .check();
  }

  /// An nginx server for `name` with a certificate for `certified`.
  static std::string provider(const std::string& name, const std::string& certified,
                              const std::string& body) {
    const Certificate issued = certificate_for({certified});
    return "server { listen 443 ssl; listen [::]:443 ssl; server_name " + name +
           "; ssl_certificate " + issued.certificate.string() + "; ssl_certificate_key " +
           issued.key.string() + "; " + body + " }\n";
  }

  static std::string anthropic(const std::string& body) {
    return provider("api.anthropic.com", "api.anthropic.com", body);
  }

  /// Says whether the key came, without repeating it.
  static std::string expects(const std::string& header, const std::string& prefix = "") {
    return "if ($http_" + header + " = '" + prefix + kKey +
           "') { return 200 'right key for $host$request_uri'; } return 200 'wrong key';";
  }

  Result call(const std::string& arguments = "") {
    return agent.sh(R"(curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/m" )" +
                    arguments);
  }

  Person ada{"ada"};
  DnsName anthropic_name{"api.anthropic.com", {"198.51.100.50"}};
  Agent agent = ada.create("myproj", allowlist({"example.org"}));
};

TEST_F(Keys, EachProviderGetsItsKeyInItsOwnHeader) {
  const std::string openai = "api.openai.com";
  const std::string google = "generativelanguage.googleapis.com";
  const DnsName openai_name(openai, {"198.51.100.51"});
  const DnsName google_name(google, {"198.51.100.52"});
  const WebSite providers(anthropic(expects("x_api_key")) +
                          provider(openai, openai, expects("authorization", "Bearer ")) +
                          provider(google, google, expects("x_goog_api_key")));
  store("OPENAI_API_KEY");
  store("GEMINI_API_KEY");
  EXPECT_THAT(call(), Prints("right key for api.anthropic.com/v1/m"));
  EXPECT_THAT(agent.sh(R"(curl -sS "$OPENAI_BASE_URL/r")"),
              Prints("right key for " + openai + "/v1/r"));
  EXPECT_THAT(agent.sh(R"(curl -sS "$GOOGLE_GEMINI_BASE_URL/g")"),
              Prints("right key for " + google));

  const std::string base = agent.sh("echo $ANTHROPIC_BASE_URL").text();
  ada.agentuser({"secret", "remove", "myproj", "ANTHROPIC_API_KEY"}).check();
  EXPECT_THAT(agent.run(fetch(base)), ExitsWith(7));
}

TEST_F(Keys, TheKeyShowsNowhere) {
  const WebSite site(anthropic(expects("x_api_key")));
  EXPECT_THAT(call(), Prints("right key"));
  EXPECT_TRUE(logs(agent, {{"host", "api.anthropic.com"}, {"verdict", "allowed"}}));
  const auto hides_key = PrintsThat(Not(HasSubstr(kKey)));
  EXPECT_THAT(agent.sh("env; grep -rsa sk-lab /run /etc /tmp /home /proc/[0-9]*/environ || true"),
              hides_key);
  EXPECT_THAT(
      ada.sh("agentuser status myproj --json; agentuser log myproj --json;"
             "agentuser secret list myproj; agentuser modify myproj --dry-run --expires 1d"),
      hides_key);
  EXPECT_THAT(root().sh("journalctl -o export; ps -eww e; systemctl show 'agentuser*'"), hides_key);

  const std::string search =
      "grep -rsal sk-lab /run/agentuser* /run/systemd /var/lib/agentuser || true";
  EXPECT_THAT(root().sh(search), Prints("secrets"));
  EXPECT_THAT(ada.sh(search), PrintsExactly(""));
}

TEST_F(Keys, AKeyStaysOutsideAfterItsPresetIsRemoved) {
  const std::string preset = "/etc/agentuser/presets/acme.toml";
  const Change directory("mkdir -p /etc/agentuser/presets", "rm -f " + preset);
  root().write(preset, R"([key]
variable = "ACME_API_KEY"
base_url_variable = "ACME_BASE_URL"
upstream = "https://api.acme.example"
header = "x-api-key"
)");
  store("ACME_API_KEY");
  const auto hides_key = PrintsThat(Not(HasSubstr(kKey)));
  EXPECT_THAT(agent.run({"env"}), testing::AllOf(hides_key, Prints("ACME_BASE_URL=")));

  fs::remove(preset);
  // Storing any secret renews the variables of the running sandbox.
  ada.agentuser({"secret", "set", "myproj", "OTHER"}, {.input = "plain"}).check();
  EXPECT_THAT(agent.run({"env"}), testing::AllOf(hides_key, Prints("OTHER=plain")));
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(agent.run({"env"}), hides_key);

  // Stored again without the preset, it is an ordinary secret.
  store("ACME_API_KEY");
  EXPECT_THAT(agent.run({"env"}), Prints(kKey));
}

TEST_F(Keys, TheKeyGoesToNoOtherHost) {
  const WebSite sites(anthropic("location /v1/m { return 307 https://example.org/moved; }") +
                      provider("example.org", "example.org", expects("x_api_key")));
  EXPECT_THAT(call("-L"), Prints("wrong key"));
  EXPECT_THAT(call("-i -H 'Host: example.org'"), Prints("307"));
  EXPECT_THAT(call("-i --request-target https://example.org/"), Prints("400 Bad Request"));
  EXPECT_THAT(ada.run(curl({"-4H", std::string("x-api-key: ") + kKey, "https://example.org/"})),
              Prints("right key"));
}

TEST_F(Keys, NothingIsSentToAServerThatIsNotVerifiedOrIsDenied) {
  const auto logged = web_log().size();
  {
    const WebSite impostor(provider("api.anthropic.com", "example.net", expects("x_api_key")));
    EXPECT_THAT(call("-i"), PrintsThat(testing::ContainsRegex("502.*hostname mismatch")));
  }
  const std::string self_signed = "/run/lab/self-signed.pem";
  root()
      .run({"openssl", "req", "-x509", "-nodes", "-newkey", "ed25519", "-subj",
            "/CN=api.anthropic.com", "-keyout", self_signed, "-out", self_signed})
      .check();
  const WebSite untrusted(
      "server { listen 443 ssl; server_name api.anthropic.com; ssl_certificate " + self_signed +
      "; ssl_certificate_key " + self_signed + "; }");
  EXPECT_THAT(call("-i"), PrintsThat(testing::ContainsRegex("502.*certificate is not trusted")));
  EXPECT_TRUE(logs(agent, {{"host", "api.anthropic.com"}, {"reason", "not trusted"}}));

  anthropic_name.move_to({"192.168.50.20"});
  EXPECT_THAT(call("-i"), PrintsThat(testing::ContainsRegex("403.*local address")));
  ada.agentuser({"deny", "myproj", "*.anthropic.com"}).check();
  EXPECT_THAT(call("-i"), PrintsThat(testing::ContainsRegex("403.*denied by the rule")));
  EXPECT_THAT(web_log().substr(logged), Not(HasSubstr("/v1/m")));
}

TEST_F(Keys, OneConnectionCarriesManyRequestsUntilTheKeyIsRemoved) {
  const WebSite site(anthropic("if ($http_x_api_key = '" + std::string(kKey) +
                               "') { return 200 'request-$connection_requests'; } return 401;"));
  Process client = agent.start({"python3", "-u", "-c", R"(
import http.client, os, time
client = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].split("/")[2])
def ask():
    client.request("POST", "/", b"{}\n", {"Content-Type": "application/json"})
    print(client.getresponse().read())
for _ in range(3): ask()
while not os.path.exists("removed"): time.sleep(0.05)
ask()
)"});
  client.wait_for_output("request-3");
  ada.agentuser({"secret", "remove", "myproj", "ANTHROPIC_API_KEY"}).check();
  ada.write(agent.project() / "removed", "");
  EXPECT_THAT(client.wait(), FailsWith("ConnectionResetError"));
  EXPECT_THAT(client.so_far().out, Not(HasSubstr("request-4")));
}

TEST_F(Keys, ARequestUnderWayEndsWhenItsKeyIsRemoved) {
  const WebSite site(anthropic("location / { proxy_pass http://127.0.0.1:9; }"));
  Process client = agent.start({"python3", "-u", "-c", R"(
import os, socket
client = socket.create_connection(os.environ["ANTHROPIC_BASE_URL"].split("/")[2].split(":"))
client.send(b"POST / HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n")
print(client.recv(99))
client.recv(99)
)"},
                               {.timeout = 30s});
  client.wait_for_output("100 Continue");
  ada.agentuser({"secret", "remove", "myproj", "ANTHROPIC_API_KEY"}).check();
  EXPECT_THAT(client.wait(), FailsWith("ConnectionResetError"));
}

TEST_F(Keys, AnAgentThatCannotFollowAChangeForAllIsStoppedAndNamed) {
  ada.agentuser({"secret", "set", "--all", "TOKEN"}, {.input = "shared"}).check();
  ASSERT_THAT(agent.run({"printenv", "TOKEN"}), Prints("shared"));
  {
    const Change broken = policy("[ceiling");
    EXPECT_THAT(ada.agentuser({"secret", "remove", "--all", "TOKEN"}),
                FailsWith("to stop: myproj"));
  }
  EXPECT_THAT(agent.run({"printenv", "TOKEN"}), ExitsWith(1));
}

TEST_F(Keys, AnyTokenStaysOutsideWithAHostAndKeepsItsAddress) {
  const WebSite sites(
      provider("example.net", "example.net", expects("private_token")) +
      provider("www.example.net", "www.example.net", expects("authorization", "Bearer ")));
  const auto set = [&](const Arguments& arguments) {
    return ada.agentuser(concat({"secret", "set", "myproj"}, arguments), {.input = kKey});
  };
  ASSERT_THAT(set({"FIRST", "--host", "www.example.net"}), Prints("$FIRST_URL"));
  ASSERT_THAT(set({"LAB", "--host", "https://example.net/api/", "--header", "PRIVATE-TOKEN"}),
              Prints("only to example.net"));
  EXPECT_THAT(agent.sh("curl -sS $FIRST_URL/a"), Prints("right key for www.example.net/a"));
  const std::string url = agent.sh("echo $LAB_URL").text();
  ada.agentuser({"secret", "remove", "myproj", "FIRST"}).check();
  EXPECT_THAT(agent.run(fetch(url + "/b")), Prints("right key for example.net/api/b"));

  EXPECT_THAT(set({"LAB"}), FailsWith("give --host again"));
  EXPECT_THAT(set({"LAB", "--host", "example.net"}), FailsWith("give --header again"));
  EXPECT_THAT(ada.agentuser({"secret", "set", "myproj", "NEW", "--host", "example.net"},
                            {.input = "two words"}),
              FailsWith("try: run the same command again"));
  ada.agentuser({"secret", "set", "--all", "WIDE", "--host", "example.net"}, {.input = kKey})
      .check();
  EXPECT_THAT(set({"WIDE"}), FailsWith("give --host again"));
  EXPECT_THAT(set({"OTHER", "--host", ""}), FailsWith("host"));
  EXPECT_THAT(set({"OTHER", "--header", "A"}), FailsWith("needs --host"));
  EXPECT_THAT(agent.run({"env"}), PrintsThat(Not(HasSubstr(kKey))));

  ASSERT_THAT(set({"LAN", "--host", "printer.lan.example"}), Succeeds());
  EXPECT_THAT(agent.sh("curl -sS $LAN_URL"), Prints("local address"));
  ada.agentuser({"allow", "myproj", "192.168.50.20"}).check();
  EXPECT_THAT(agent.sh("curl -sS $LAN_URL"), IsGreeted());
}

TEST_F(Keys, ThoseForAllReachEveryAgentOfTheirOwnerAlone) {
  const Person bob("bob");
  const Agent bobs = bob.create("bobs");
  const Arguments show{"printenv", "TOKEN"};
  ASSERT_THAT(agent.run(show), ExitsWith(1));
  ASSERT_THAT(ada.agentuser({"secret", "set", "--all", "TOKEN"}, {.input = "shared"}),
              Prints("all of your agents"));
  const Agent later = ada.create("later");
  EXPECT_THAT(agent.run(show), PrintsExactly("shared\n"));
  EXPECT_THAT(later.ssh(show), PrintsExactly("shared\n"));
  EXPECT_THAT(bobs.run(show), ExitsWith(1));
  EXPECT_THAT(bob.agentuser({"secret", "list", "--all", "--json"}), PrintsExactly("[]\n"));
  EXPECT_THAT(bob.agentuser({"secret", "remove", "--all", "TOKEN"}), FailsWith("no secret named"));
  EXPECT_THAT(ada.run({"ls", "/var/lib/agentuser/owners"}), FailsWith("Permission denied"));

  EXPECT_THAT(ada.agentuser({"secret", "list", "later"}), Prints("stored with --all"));
  EXPECT_THAT(ada.agentuser({"secret", "remove", "later", "TOKEN"}), FailsWith("of its own"));
  ada.agentuser({"secret", "set", "later", "TOKEN"}, {.input = "own"}).check();
  EXPECT_THAT(ada.agentuser({"secret", "remove", "later", "TOKEN"}), Prints("takes its place"));
  ada.agentuser({"secret", "set", "later", "TOKEN"}, {.input = "own"}).check();
  EXPECT_THAT(later.run(show), PrintsExactly("own\n"));
  ada.agentuser({"secret", "remove", "--all", "TOKEN"}).check();
  EXPECT_THAT(agent.run(show), ExitsWith(1));
  EXPECT_THAT(later.run(show), PrintsExactly("own\n"));
}

TEST_F(Keys, AKeyForAllGoesToTheOwnersProviderAndIsNotInheritedWithTheUid) {
  const Result stored =
      ada.agentuser({"secret", "set", "--all", "OPENAI_API_KEY"},
                    {.input = kKey, .env = {{"OPENAI_BASE_URL", "https://example.net/v1"}}});
  EXPECT_THAT(stored, Prints("only to example.net"));
  EXPECT_THAT(ada.agentuser({"secret", "list", "--all"}), Prints("only to example.net"));
  // This agent was made from a shell that names the public provider.
  EXPECT_THAT(agent.run({"printenv", "OPENAI_API_KEY"}), ExitsWith(1));
  ada.write(".codex/config.toml", "openai_base_url = 'https://example.net/v1'\n");
  ada.agentuser({"secret", "set", "--all", "OPENAI_API_KEY"}, {.input = kKey}).check();
  EXPECT_THAT(agent.run({"printenv", "OPENAI_API_KEY"}), Prints("placeholder"));
  ada.agentuser({"modify", "myproj", "--set", "env.OPENAI_BASE_URL=https://example.org"}).check();
  EXPECT_THAT(agent.run({"printenv", "OPENAI_API_KEY"}), ExitsWith(1));

  const Person bob("bob");
  bob.agentuser({"secret", "set", "--all", "TOKEN"}, {.input = "bob's"}).check();
  const Change successor("usermod --login carol bob", "usermod --login bob carol");
  EXPECT_THAT(User("carol").agentuser({"secret", "list", "--all", "--json"}),
              PrintsExactly("[]\n"));
}

TEST_F(Keys, BodiesStreamBothWays) {
  const Process echo = serve(internet(), 9000, {(tool("node") / "bin/node").string(), "-e", R"(
    require('http').createServer((request, response) => request.pipe(response)).listen(9000))"});
  const WebSite site(
      anthropic("client_max_body_size 0; location / { proxy_pass http://127.0.0.1:9000;"
                "proxy_http_version 1.1; proxy_buffering off; proxy_request_buffering off; }"));
  // The request never ends, so its start can come back only if neither direction is held.
  EXPECT_THAT(agent.run({"python3", "-c", R"(
import http.client, os
client = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].split("/")[2])
client.request("POST", "/", b"5\r\nfirst\r\n", {"Transfer-Encoding": "chunked"})
print(client.getresponse().read(5))
)"}),
              Prints("first"));
}

}  // namespace agentuser::lab
