// Ordinary programs, with no proxy variables, on an allowed host and on a denied one.
#include "fixture.h"

namespace agentuser::lab {

class Clients : public testing::Test {
 protected:
  Person ada{"ada"};
};

TEST_F(Clients, NodePythonJavaAndNpm) {
  const WebSite registry(R"(server {
    listen 443 ssl; listen [::]:443 ssl; server_name www.example.org www.example.net;
    default_type application/json;
    location / { return 200 '{"name":"pad","dist-tags":{"latest":"1.2.3"},
                              "versions":{"1.2.3":{"name":"pad","version":"1.2.3"}}}'; }
  })");
  ada.install_node();
  const Agent agent =
      ada.create("myproj", concat(allowlist({"example.org", "www.example.org"}),
                                  {"--set", std::string("env.NODE_EXTRA_CA_CERTS=") + kAuthority}));
  ada.write(agent.project() / "Get.java", R"(
    class Get {
      public static void main(String[] urls) throws Exception {
        new java.net.URL(urls[0]).openStream().transferTo(System.out);
      }
    })");
  const std::vector<std::pair<Arguments, std::string>> clients{
      {{"node", "-e", "fetch(process.argv[1]).then(r => r.text()).then(console.log)"}, "ENOTFOUND"},
      {{"python3", "-c", "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())"},
       "Name or service not known"},
      {{"java", "Get.java"}, "UnknownHostException"},
  };
  for (const auto& [client, refusal] : clients) {
    EXPECT_THAT(agent.run(concat(client, {"https://example.org/"})), IsGreeted());
    EXPECT_THAT(agent.run(concat(client, {"https://example.net/"})), FailsWith(refusal));
  }
  const Arguments npm{"npm", "view", "pad", "version", "--no-update-notifier", "--registry"};
  EXPECT_THAT(agent.run(concat(npm, {"https://www.example.org/"})), Prints("1.2.3"));
  EXPECT_THAT(agent.run(concat(npm, {"https://www.example.net/"})), FailsWith("ENOTFOUND"));
}

TEST_F(Clients, GitOverSsh) {
  User("git").sh("rm -rf network.git; git init -q --bare network.git").check();
  const Agent agent = ada.create("myproj", allowlist({"git.example.org:22", "example.org"}));
  authorize_on_git_server(
      agent.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key; cat ~/key.pub").text());
  const auto list = [&](const std::string& host) {
    return agent.sh(
        "GIT_SSH_COMMAND='ssh -i ~/key -o StrictHostKeyChecking=no' git ls-remote git@" + host +
        ":network.git");
  };
  EXPECT_THAT(list("git.example.org"), Succeeds());
  EXPECT_THAT(list("example.org"), FailsWith("agentuser allow myproj example.org:22"));
}

TEST_F(Clients, AServerMaySpeakFirstAndAnswerAfterTheClientHasEnded) {
  const Process server =
      serve(internet(), 2525, {"socat", "-t30", "TCP4-LISTEN:2525,fork", "SYSTEM:echo 220; wc -c"});
  const Agent agent = ada.create("myproj", allowlist({"example.org:2525"}));
  // The name has an IPv6 address too, on which nothing listens: the gateway falls back.
  EXPECT_THAT(agent.run({"python3", "-c", R"(
import socket
server = socket.create_connection((socket.getaddrinfo("example.org", 0, socket.AF_INET6)[0][4][0], 2525))
print(server.recv(9))
server.sendall(b"x " * 9 + b"\n" + bytes(3_000_000))
server.shutdown(socket.SHUT_WR)
print(server.makefile().read())
)"}),
              Prints("b'220\\n'\n3000019"));
  EXPECT_TRUE(logs(agent, {{"port", 2525}, {"bytes_sent", 3000019}, {"bytes_received", 12}}));
}

}  // namespace agentuser::lab
