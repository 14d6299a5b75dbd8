// A group's key and token budgets, with the real agent programs.
#include "admin/administration.h"
#include "support/model.h"

namespace agentuser::lab {
namespace {

constexpr auto kGroupKey = "sk-group-7c41e09b2d";
constexpr auto kDone = "The greeting is committed.";
/// The model server charges 340 tokens for it.
constexpr auto kAsk = R"(curl -sS "$ANTHROPIC_BASE_URL/v1/messages" --json '{"messages": []}')";

std::pair<int, int> tokens_of(const Agent& agent) {
  const Json usage = agent.usage();
  return {usage.at("input_tokens"), usage.at("output_tokens")};
}

int refusals_of(const Agent& agent) {
  int count = 0;
  for (const Json& entry : agent.log())
    count += entry.value("reason", "").find("token budget") != std::string::npos ? 1 : 0;
  return count;
}

/// Each test has agents of its own names and people of its own uids, so it starts from nothing.
class GroupKeys : public testing::Test {
 protected:
  static void store(const std::string& variable, const Arguments& flags = {}) {
    root()
        .agentuser(concat({"secret", "set", "--group", "lab", variable}, flags),
                   {.input = kGroupKey})
        .check();
  }

  static Agent create(const Person& owner, const Arguments& flags = {}) {
    owner.run({"git", "init", "-q", "src/" + owner.name()}).check();
    return owner.create(owner.name(), flags);
  }

  Change group{"groupadd lab", "groupdel lab; rm -f /var/lib/agentuser/owners/group-lab.json"};
  Person ada{"ada", {"agentuser", "lab"}};
  Person bob{"bob", {"agentuser", "lab"}};
};

TEST_F(GroupKeys, TwoOwnersRunClaudeCodeUntilOneHasUsedUpTheBudget) {
  const Person eve("eve");
  ada.install_node({"claude"});
  bob.install_node({"claude"});
  const Provider provider(kClaude.host);
  const Agent adas = create(ada);
  const Agent bobs = create(bob);
  store(kClaude.variable);
  const Arguments task = concat({"claude"}, kClaude.task);
  const Result greeted = adas.run(task);
  ASSERT_THAT(greeted, Prints(kDone));
  EXPECT_THAT(greeted.err, Not(HasSubstr("denied")));
  const auto first = provider.tokens();
  EXPECT_GT(first.second, 0);
  EXPECT_EQ(tokens_of(adas), first);
  EXPECT_THAT(provider.requests(), AllOf(HasSubstr(kGroupKey), Not(HasSubstr("placeholder"))));

  const std::string search =
      "env; grep -rsa sk-group /run/agentuser* /var/lib/agentuser /proc/[0-9]*/environ || true";
  EXPECT_THAT(root().sh(search), Prints(kGroupKey));
  for (const Result& result :
       {ada.sh(search), adas.sh(search), bob.sh(search), bobs.sh(search),
        ada.sh("agentuser secret list ada; agentuser status ada --json; agentuser log ada")})
    EXPECT_THAT(result, PrintsThat(Not(HasSubstr(kGroupKey))));
  EXPECT_THAT(create(eve).run({"printenv", kClaude.variable}), ExitsWith(1));
  for (const char* verb : {"set", "remove"})
    EXPECT_THAT(ada.agentuser({"secret", verb, "--group", "lab", kClaude.variable}, {.input = "x"}),
                FailsWith("only root"));

  // A new agent does not get round the ceiling.
  const PolicyFile policy("groups.lab.ceiling.tokens = '" +
                          std::to_string(first.first + first.second) + "/month'");
  ada.agentuser({"destroy", "ada"}).check();
  const Agent next = ada.create("next");
  EXPECT_THAT(next.run(task), FailsWith("ada has used up the token budget"));
  EXPECT_EQ(provider.tokens(), first);
  EXPECT_EQ(refusals_of(next), 1);
  EXPECT_THAT(ada.agentuser({"status", "next"}), Prints("token budget for this month is used up"));
  EXPECT_THAT(bobs.run(task), Prints(kDone));
  EXPECT_EQ(tokens_of(bobs).second, provider.tokens().second - first.second);
}

TEST_F(GroupKeys, CodexAndGeminiAreCountedAndShowTheRefusal) {
  ada.install_node({"codex", "gemini"});
  for (const Product& product : {kCodex, kGemini}) {
    SCOPED_TRACE(product.program);
    const Provider provider(product.host);
    store(product.variable);
    ada.run({"git", "init", "-q", "src/" + product.program}).check();
    const Agent agent = ada.create(product.program);
    const Arguments task = concat({product.program}, product.task);
    ASSERT_THAT(agent.run(task), Prints(kDone));
    EXPECT_EQ(tokens_of(agent), provider.tokens());
    ada.agentuser({"modify", product.program, "--tokens", "1/month"}).check();
    EXPECT_THAT(agent.run(task), FailsWith("has used up the token budget"));
    // Gemini CLI first asks which model to use.
    EXPECT_EQ(refusals_of(agent), product.program == "gemini" ? 2 : 1);
  }
}

TEST_F(GroupKeys, WorkOnlyForModelRequestsToTheirOwnProvider) {
  const Provider provider(kClaude.host);
  store(kClaude.variable);
  const Agent agent = create(ada);
  EXPECT_THAT(agent.sh(kAsk), Prints("output_tokens"));
  EXPECT_THAT(agent.sh("curl -sS $ANTHROPIC_BASE_URL/v1/files"),
              Prints("works only for model requests"));
  EXPECT_THAT(provider.requests(), Not(HasSubstr("/v1/files")));
  EXPECT_THAT(root().agentuser({"secret", "set", "--group", "lab", "TOKEN"}, {.input = "x"}),
              FailsWith("one of ANTHROPIC_API_KEY"));

  const Arguments show{"printenv", kClaude.variable};
  ada.agentuser({"modify", "ada", "--set", "env.ANTHROPIC_BASE_URL=https://example.org"}).check();
  EXPECT_THAT(agent.run(show), ExitsWith(1));
  ada.agentuser({"modify", "ada", "--set", "env="}).check();
  ada.agentuser({"secret", "set", "ada", kClaude.variable}, {.input = "her-own"}).check();
  agent.sh("curl -sS $ANTHROPIC_BASE_URL/v1/files").check();
  EXPECT_THAT(provider.requests(), HasSubstr(R"("/v1/files","key":"her-own")"));
  // With that key, no other spelling of a path gets round a budget.
  ada.agentuser({"modify", "ada", "--tokens", "1/month"}).check();
  for (const std::string path :
       {"/v1/chat/completions", "/v1//messages", "/v1/messages#/v1/messages/count_tokens"}) {
    EXPECT_THAT(agent.sh("curl -sS --json {} $ANTHROPIC_BASE_URL --request-target '" + path + "'"),
                Prints("token budget"));
  }

  ada.agentuser({"secret", "set", "ada", "OTHER", "--host", kClaude.host}, {.input = "other"})
      .check();
  EXPECT_THAT(agent.sh("curl -sS --json {} $OTHER_URL/v1/complete"), Prints("token budget"));

  const Agent bobs = create(bob);
  EXPECT_THAT(bobs.run(show), Prints("placeholder"));
  root().sh("gpasswd --delete bob lab").check();
  const PolicyFile brings_on_a_round("");
  EXPECT_TRUE(eventually([&] { return bobs.run(show); }, ExitsWith(1)));
}

TEST_F(GroupKeys, DoNotTrustAnAuthorityOfTheOwners) {
  ada.sh("openssl req -x509 -nodes -newkey ed25519 -subj /CN=api.anthropic.com -keyout own.key "
         "-out own.pem")
      .check();
  ada.set_env("NODE_EXTRA_CA_CERTS", ada.home() / "own.pem");
  const DnsName name(kClaude.host, {"198.51.100.50"});
  const WebSite site(
      "server { listen 443 ssl; server_name api.anthropic.com; ssl_certificate /home/ada/own.pem;"
      "ssl_certificate_key /home/ada/own.key; return 200 'got $http_x_api_key'; }");
  const Agent agent = create(ada);
  store(kClaude.variable);
  EXPECT_THAT(agent.sh(kAsk), Prints("certificate is not trusted"));
  ada.agentuser({"secret", "set", "ada", kClaude.variable}, {.input = "her-own"}).check();
  EXPECT_THAT(agent.sh(kAsk), Prints("got her-own"));
}

TEST_F(GroupKeys, OneAgentsSpendingStopsTheOwnersOthersAndOutlastsRestarts) {
  const Provider provider(kClaude.host);
  store(kClaude.variable);
  const PolicyFile policy("ceiling.tokens = '1000/month'");
  const Agent first = ada.create("first");
  const Agent second = ada.create("second");
  EXPECT_THAT(second.sh(kAsk), Prints("output_tokens"));
  root()
      .sh("systemctl kill --signal=KILL agentuserd agentuser-gateway-" +
          std::to_string(second.uid()))
      .check();
  // Three requests share one connection, and the last is answered on it.
  const std::string twice_more =
      " \"$ANTHROPIC_BASE_URL/v1/messages\" \"$ANTHROPIC_BASE_URL/v1/messages\"";
  ASSERT_TRUE(eventually([&] { return first.run({"true"}); }, Succeeds()));
  EXPECT_THAT(
      first.sh(kAsk + twice_more + " -w '%{num_connects} %{http_code};'"),
      PrintsThat(testing::ContainsRegex("1 200;.*0 200;.*token budget of 1000 a month.*0 400;")));
  EXPECT_TRUE(eventually(
      [&] {
        return root().sh("grep -h -o '\"tokens\":340' /run/agentuser/sandboxes/" +
                         std::to_string(second.uid()) + "/gateway/allowance.json");
      },
      Succeeds()));
  EXPECT_TRUE(eventually([&] { return second.sh(kAsk); }, Prints("token budget")));
  EXPECT_EQ(tokens_of(second), std::pair(300, 40));
}

TEST_F(GroupKeys, ARenamedOwnerKeepsWhatTheyHaveSpent) {
  const Provider provider(kClaude.host);
  store(kClaude.variable);
  const Agent agent = create(ada);
  agent.sh(kAsk).check();
  ada.agentuser({"stop", "ada"}).check();
  const Change renaming("usermod --login adele ada; agentuser modify ada --owner adele",
                        "agentuser destroy ada; usermod --login ada adele");
  const User adele("adele");
  EXPECT_EQ(tokens_of(Agent(adele, "ada", agent.project())), std::pair(300, 40));
}

TEST_F(GroupKeys, AStreamIsNotHeldBackAndCountsWhenItIsCutShort) {
  const Process endless = serve(internet(), 9000, {(tool("node") / "bin/node").string(), "-e", R"(
    require('http').createServer((request, response) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write('data: {"message":{"usage":{"input_tokens":70}}}\n\n');
      response.write(`data: {"delta":{"text":"${'word'.repeat(25)}"}}\n\n`);
    }).listen(9000))"});
  store(kClaude.variable, {"--host", "http://example.org:9000"});
  const Agent agent = create(ada);
  {
    Process client = agent.start(bash(std::string(kAsk) + " --no-buffer"));
    client.wait_for_output("word");
    EXPECT_EQ(tokens_of(agent), std::pair(70, 0));
  }
  EXPECT_TRUE(eventually([&] { return tokens_of(agent) == std::pair(70, 25); }));
  Process client = agent.start(bash(std::string(kAsk) + " --no-buffer"));
  client.wait_for_output("word");
  ada.agentuser({"stop", "ada"}).check();
  EXPECT_EQ(tokens_of(agent), std::pair(140, 50));
}

}  // namespace
}  // namespace agentuser::lab
