// The lab and the harness themselves: a denial elsewhere means something only if these work.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

class Lab : public testing::Test {
 protected:
  Person ada{"ada", {}};
};

TEST_F(Lab, PeopleHavePrivateHomesAndLeaveNothingBehind) {
  const auto notes = ada.write("notes/today.txt", "private");
  EXPECT_THAT(ada.run({"cat", notes}), PrintsExactly("private"));
  std::string sleeper;
  {
    const Person bob("bob", {});
    EXPECT_THAT(bob.run({"cat", notes}), FailsWith("Permission denied"));
    sleeper = bob.sh("sleep 1000 & echo $!").text();
    EXPECT_TRUE(fs::exists("/proc/" + sleeper));
  }
  EXPECT_FALSE(fs::exists("/proc/" + sleeper));
  EXPECT_FALSE(fs::exists("/home/bob"));
}

TEST_F(Lab, CommandsKeepTheirArgumentsInputAndStatus) {
  const std::string odd = "it's $HOME; \"a\"\n";
  EXPECT_THAT(ada.sh(quote({"printf", "%s", odd})), PrintsExactly(odd));
  const std::string large(3'000'000, 'x');
  EXPECT_THAT(ada.run({"cat"}, {.input = large}), PrintsExactly(large));
  EXPECT_THAT(ada.sh("exit 7"), ExitsWith(7));
  EXPECT_THAT(ada.sh("kill $$"), ExitsWith(128 + SIGTERM));
}

TEST_F(Lab, ATimeoutIsNotARefusal) {
  const auto stuck = ada.run({"sleep", "1000"}, {.timeout = 1s});
  EXPECT_TRUE(stuck.timed_out);
  EXPECT_THAT(stuck, Not(FailsWith("")));
  EXPECT_THAT(stuck, Not(ExitsWith(stuck.status)));
}

TEST_F(Lab, TerminalsTakeKeysAndSizes) {
  const auto terminal = ada.terminal();
  terminal.resize(90, 30);
  terminal.enter("stty size; exit 3;");
  EXPECT_TRUE(terminal.shows("30 90"));
  EXPECT_THAT(terminal.wait(), ExitsWith(3));
}

TEST_F(Lab, ServersAnswerInBothFamilies) {
  for (const auto* family : {"-4", "-6"}) {
    for (const std::string host :
         {"example.org", "example.net", "printer.lan.example", "campus.lan.example"}) {
      EXPECT_THAT(ada.run({"curl", "-sS", family, "https://" + host}),
                  Prints("hello from " + host));
    }
  }
  EXPECT_THAT(dns_log(), HasSubstr("query[A] example.org"));
  EXPECT_THAT(web_log(), HasSubstr("203.0.113.10 example.net GET /"));
}

TEST_F(Lab, TheRouterKnowsNoWayOut) {
  EXPECT_THAT(lan().sh("ip -4 route; ip -6 route"), PrintsThat(Not(HasSubstr("default"))));
}

TEST_F(Lab, TestsAddNamesAndServers) {
  const DnsName name("moving.test", {"203.0.113.77"});
  const auto tls = certificate_for({"moving.test"});
  const WebSite site(
      "server { listen 443 ssl; server_name moving.test; return 200 $server_addr; "
      "ssl_certificate " +
      tls.certificate.string() + "; ssl_certificate_key " + tls.key.string() + "; }");
  EXPECT_THAT(ada.run({"curl", "-sS", "https://moving.test"}), PrintsExactly("203.0.113.77"));
  name.move_to({"198.51.100.78"});
  EXPECT_THAT(ada.run({"curl", "-sS", "https://moving.test"}), PrintsExactly("198.51.100.78"));

  const auto server =
      serve(internet(), 7000, {"socat", "TCP-LISTEN:7000,fork,reuseaddr", "EXEC:cat"});
  EXPECT_THAT(ada.run({"nc", "-N", "moving.test", "7000"}, {.input = "echo"}),
              PrintsExactly("echo"));
}

TEST_F(Lab, TheGitServerTakesAKey) {
  authorize_on_git_server(ada.sh("ssh-keygen -q -t ed25519 -N '' -f key; cat key.pub").text());
  EXPECT_THAT(ada.run({"ssh", "-i", "key", "git@git.example.org", "whoami"}),
              PrintsExactly("git\n"));
}

TEST_F(Lab, FurtherWorkstationsAreFreshAndReachable) {
  const Workstation one("one");
  const Workstation two("two");
  EXPECT_THAT(root().run({"ssh", one.address(), "hostname"}), PrintsExactly("one\n"));
  EXPECT_THAT(root().run({"ssh", two.address(), "hostname"}), PrintsExactly("two\n"));
  EXPECT_THAT(one.sh("id ada"), FailsWith("no such user"));
  one.sh("useradd --create-home ada").check();
  EXPECT_THAT(one.sh_as("ada", "pwd; whoami"), PrintsExactly("/home/ada\nada\n"));
}

TEST_F(Lab, NodeAndClaudeCodeRunFromAHome) {
  const auto prefix = ada.install_node({"claude"});
  EXPECT_THAT(ada.run({"node", "-p", "process.execPath"}), Prints(prefix));
  EXPECT_THAT(ada.run({"npm", "prefix", "--global"}), Prints(prefix));
  EXPECT_THAT(ada.run({"claude", "--version"}), Prints("Claude Code"));
}

}  // namespace
}  // namespace agentuser::lab
