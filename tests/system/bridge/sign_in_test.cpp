// One sign-in for all of an owner's agents, made by the real programs at a stand-in for their
// servers.
#include <list>

#include "admin/administration.h"
#include "desktop.h"
#include "support/model.h"

namespace agentuser::lab {
namespace {

constexpr char kAccessToken[] = "stand-in-access-token";
constexpr char kNoAccess[] = "has no key and no sign-in";

class SignInServers {
 public:
  SignInServers() {
    for (const std::string& host : kHosts) names_.emplace_back(host, Arguments{"198.51.100.81"});
  }

  [[nodiscard]] std::string requests() const { return server_.so_far().out; }

 private:
  static inline const Arguments kHosts{"claude.com",
                                       "platform.claude.com",
                                       "api.anthropic.com",
                                       "auth.openai.com",
                                       "chatgpt.com",
                                       "accounts.google.com",
                                       "oauth2.googleapis.com",
                                       "www.googleapis.com",
                                       "cloudcode-pa.googleapis.com",
                                       "developers.google.com"};

  static std::string site() {
    const Certificate tls = certificate_for(kHosts);
    return "server { listen 443 ssl; server_name " + quote(kHosts) + "; ssl_certificate " +
           tls.certificate.string() + "; ssl_certificate_key " + tls.key.string() +
           "; location / { proxy_pass http://127.0.0.1:8090; proxy_set_header Host $host; } }";
  }

  std::list<DnsName> names_;
  Process server_ =
      serve(internet(), 8090, {fs::path(kSource) / "tests/system/bridge/sign-in-server", "8090"});
  WebSite site_{site()};
};

class SignIn : public testing::Test {
 protected:
  SignIn() { ada.set_env("NODE_EXTRA_CA_CERTS", kAuthority); }

  void log_in(const std::string& preset) const {
    ASSERT_THAT(ada.agentuser({"login", preset}), Prints("can read and replace the token"));
  }

  SignInServers servers;
  Person ada{"ada"};
  Desktop desktop{ada, 73, "curl -sSL --retry 5 --retry-all-errors"};
};

TEST_F(SignIn, OnceLetsTheOneLinerWorkInEveryProject) {
  ada.install_node({"claude"});
  const Agent earlier = ada.create("earlier");
  const Arguments status{"claude", "auth", "status"};
  EXPECT_THAT(earlier.run(concat({"claude"}, kClaude.task)),
              FailsWith(kNoAccess + std::string(". Outside, run: agentuser login claude")));
  log_in("claude");
  EXPECT_THAT(desktop.opened(), HasSubstr("https://claude.com/cai/oauth/authorize?"));
  EXPECT_THAT(ada.sh("ls; agentuser list"), PrintsThat(Not(HasSubstr("login"))));
  {
    const Provider provider(kClaude.host);
    for (const char* name : {"src/one", "src/two"}) {
      const fs::path project = ada.mkdir(name);
      ada.run({"git", "init", "-q", project}).check();
      const Result run =
          ada.agentuser(concat({"run", "--rm", "--", "claude"}, kClaude.task), {.cwd = project});
      EXPECT_THAT(run, Prints("The greeting is committed."));
      EXPECT_THAT(run.err, Not(HasSubstr(kNoAccess)));
    }
    EXPECT_THAT(provider.requests(), HasSubstr(std::string("Bearer ") + kAccessToken));
  }
  EXPECT_THAT(earlier.ssh(status), Succeeds());
  EXPECT_THAT(ada.agentuser({"status", "earlier"}), Prints("claude: shared by your agents"));
  EXPECT_THAT(earlier.sh("echo $ENABLE_CLAUDEAI_MCP_SERVERS"), PrintsExactly("false\n"));
  EXPECT_THAT(root().sh(std::string("journalctl | grep -c ") + kAccessToken), FailsWith("0"));

  const Process busy = keep_busy(earlier);
  EXPECT_THAT(ada.agentuser({"logout", "claude"}), Prints("Removed"));
  EXPECT_THAT(earlier.run(status), FailsWith(R"("loggedIn": false)"));
  EXPECT_THAT(root().sh(std::string("grep -rl ") + kAccessToken + " /var/lib/agentuser"),
              ExitsWith(1));
  EXPECT_THAT(ada.agentuser({"logout", "claude"}), FailsWith("share no sign-in to claude"));
  EXPECT_THAT(ada.agentuser({"login", "claude"}), Prints("earlier is in use"));
}

TEST_F(SignIn, ReachesOnlyTheOwnersAgentsThatShareIt) {
  ada.install_node({"claude"});
  log_in("claude");
  const Arguments read{"cat", "/run/agentuser/sign-in/claude/.credentials.json"};
  const Agent shares = ada.create("shares");
  EXPECT_THAT(shares.run(read), Prints(kAccessToken));
  EXPECT_THAT(ada.create("own", {"--set", "sign_in=own"}).run(read), FailsWith("No such file"));
  EXPECT_THAT(ada.create("other", {"--preset", "npm"}).run(read), FailsWith("No such file"));
  const Person bob("bob");
  EXPECT_THAT(bob.create("bobs", {"--preset", "claude"}).run(read), FailsWith("No such file"));
  EXPECT_THAT(call_method(bob, "Logout", "", {{"preset", "../x"}}),
              FailsWith("not the name of a preset"));

  const PolicyFile policy("[ceiling]\nshared_sign_in = false\n");
  EXPECT_TRUE(eventually([&] { return shares.run(read); }, FailsWith("No such file")));
  EXPECT_THAT(ada.agentuser({"login", "claude"}), FailsWith("forbidden by ceiling.shared_sign_in"));
}

TEST_F(SignIn, ThatFailsSharesNothing) {
  EXPECT_THAT(ada.agentuser({"login", "cluade"}), FailsWith("try: agentuser login claude"));
  EXPECT_THAT(ada.agentuser({"login", "claude"}), FailsWith("try: put claude on your PATH"));
  EXPECT_THAT(ada.agentuser({"logout", "claude"}), FailsWith("share no sign-in"));
}

TEST_F(SignIn, WorksForCodex) {
  ada.install_node({"codex"});
  const Agent agent = ada.create("myproj");
  const Arguments status = bash("codex login status 2>&1");
  EXPECT_THAT(agent.run(status), FailsWith("Not logged in"));
  EXPECT_THAT(ada.agentuser({"login", "codex", "--", "--help"}), FailsWith("--device-auth"));
  log_in("codex");
  EXPECT_THAT(agent.run(status), Prints("Logged in using ChatGPT"));
  EXPECT_THAT(agent.sh("codex features list | grep '^apps '"), Prints("false"));
  ada.agentuser({"logout", "codex"}).check();
  EXPECT_THAT(agent.run(status), FailsWith("Not logged in"));
}

TEST(SignInWithNoDesktop, PrintsTheAddress) {
  const SignInServers servers;
  Person ada("ada");
  ada.set_env("NODE_EXTRA_CA_CERTS", kAuthority);
  ada.install_node({"gemini"});
  Process login = ada.start({"agentuser", "login", "gemini"});
  login.wait_for_output("open https://accounts.google.com/");
  const std::string address =
      ada.sh("grep -o 'https://accounts[^ ]*'", {.input = login.so_far().err}).text();
  ada.run({"curl", "-sSL", "--retry", "5", "--retry-all-errors", address}).check();
  EXPECT_THAT(login.wait(), Prints("Signed in to gemini"));
}

TEST_F(SignIn, WorksForGeminiCli) {
  ada.install_node({"gemini"});
  const Agent agent = ada.create("myproj");
  log_in("gemini");
  const Arguments gemini{"agentuser", "run", "myproj", "--", "gemini"};
  EXPECT_TRUE(ada.terminal(gemini).shows("Signed in with Google"));
  // Gemini CLI puts a file in the link's place when it renews its token.
  agent.sh("cd ~/.gemini; cp oauth_creds.json copy; mv copy oauth_creds.json").check();
  ada.agentuser({"logout", "gemini"}).check();
  EXPECT_THAT(agent.run(concat({"gemini"}, kGemini.task)), FailsWith(kNoAccess));
  EXPECT_THAT(agent.sh("ls ~/.gemini"), PrintsThat(Not(HasSubstr("oauth_creds"))));
}

}  // namespace
}  // namespace agentuser::lab
