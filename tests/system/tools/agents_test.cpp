// The real Claude Code, Codex, Gemini CLI and opencode, against the scripted model server.
#include "support/model.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr auto kKey = "real-key-5d1c0e7b9a";
constexpr auto kDone = "The greeting is committed.";

fs::path make_repository(const Person& owner) {
  const fs::path project = owner.mkdir("src/myproj");
  owner.sh("git init -q && git commit -q --allow-empty -m Start", {.cwd = project}).check();
  return project;
}

void store_key(const Person& owner, const Product& product) {
  owner.agentuser({"secret", "set", "myproj", product.variable}, {.input = kKey}).check();
}

void expect_greeting(const Person& owner, const fs::path& project) {
  const std::string name = owner.run({"git", "config", "user.name"}).text();
  EXPECT_THAT(owner.run({"git", "show", "--format=%an: %s"}, {.cwd = project}),
              PrintsThat(AllOf(HasSubstr(name + ": Add a greeting"),
                               HasSubstr("+Hello from the agent."), HasSubstr("+agent-myproj"))));
}

TEST(MainJob, TakesThreeCommandsWithNoKeyAndNoSudo) {
  Person ada("ada");
  ada.install_node({"claude"});
  const fs::path project = make_repository(ada);
  const Provider provider(kClaude.host);
  ASSERT_THAT(ada.run({"stat", "-c", "%a", ada.home()}), PrintsExactly("700\n"));
  ASSERT_THAT(ada.run({"ls", ".ssh"}), FailsWith("No such file"));

  ASSERT_THAT(ada.agentuser({"create", "myproj"}, {.cwd = project}), Prints("claude"));
  store_key(ada, kClaude);
  EXPECT_THAT(ada.run(concat({"ssh", "agent-myproj@localhost", "claude"}, kClaude.task)),
              Prints(kDone));
  ASSERT_THAT(ada.agentuser({"destroy", "myproj"}), Succeeds());

  expect_greeting(ada, project);
  EXPECT_THAT(ada.run({"find", project, "!", "-user", "ada"}), PrintsExactly(""));
}

TEST(MainJob, TakesOneLineInEachProjectAfterOneKeyForAll) {
  Person ada("ada");
  ada.install_node({"claude"});
  const Provider provider(kClaude.host);
  ada.agentuser({"secret", "set", "--all", kClaude.variable}, {.input = kKey}).check();
  for (const char* name : {"src/one", "src/two"}) {
    const fs::path project = ada.mkdir(name);
    ada.run({"git", "init", "-q", project}).check();
    EXPECT_THAT(
        ada.agentuser(concat({"run", "--rm", "--", "claude"}, kClaude.task), {.cwd = project}),
        Prints(kDone));
    EXPECT_THAT(ada.run({"git", "log", "--format=%s"}, {.cwd = project}), Prints("Add a greeting"));
  }
  EXPECT_THAT(provider.requests(), AllOf(HasSubstr(kKey), Not(HasSubstr("placeholder"))));
}

class RealAgent : public testing::TestWithParam<Product> {};

TEST_P(RealAgent, EditsRunsAndCommitsWithAKeyThatStaysOutside) {
  const Product& product = GetParam();
  Person ada("ada");
  ada.install_node({product.program});
  const Agent agent = ada.create_in(make_repository(ada), "myproj", {"--network", "allowlist"});
  const Provider provider(product.host);
  // The first start writes the seeds. A key that comes later must still be used.
  ASSERT_THAT(agent.run({"true"}), Succeeds());
  store_key(ada, product);
  ada.agentuser({"stop", "myproj"}).check();

  EXPECT_THAT(agent.ssh(concat({product.program}, product.task)), Prints(kDone));
  expect_greeting(ada, agent.project());
  EXPECT_THAT(provider.requests(), AllOf(HasSubstr(kKey), Not(HasSubstr("placeholder"))));

  // The pattern comes by stdin, so that the search does not put the key in a command line.
  const std::string search =
      "grep -rlasFf - /proc/[0-9]*/environ /proc/[0-9]*/cmdline ~ . /etc /run /tmp /var /dev/shm";
  EXPECT_THAT(agent.sh(search + " || true", {.input = kKey}), PrintsExactly(""));
  EXPECT_THAT(agent.sh(search + " || true", {.input = "agentuser-placeholder"}), Prints("environ"));

  const Terminal terminal = ada.terminal({"ssh", agent.address(), product.program});
  EXPECT_TRUE(terminal.shows(product.prompt));
}

INSTANTIATE_TEST_SUITE_P(Each, RealAgent, testing::Values(kClaude, kCodex, kGemini, kOpencode),
                         testing::PrintToStringParamName());

constexpr auto kAskModel =
    R"(curl -sS -i -L --location-trusted -H "x-api-key: $ANTHROPIC_API_KEY" )"
    R"(-d '{"messages": []}' "$ANTHROPIC_BASE_URL/v1/messages")";

TEST(Key, IsNotSentToAServerWithAnothersCertificate) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj");
  store_key(ada, kClaude);
  {
    const Provider impostor(kClaude.host, {}, "example.net");
    EXPECT_THAT(agent.sh(kAskModel), Prints(" 502"));
    EXPECT_THAT(impostor.requests(), Not(HasSubstr(kKey)));
  }
  const Provider provider(kClaude.host);
  EXPECT_THAT(agent.sh(kAskModel), Prints(" 200"));
  EXPECT_THAT(provider.requests(), HasSubstr(kKey));
}

TEST(Key, DoesNotFollowARedirect) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj");
  store_key(ada, kClaude);
  const Process other = serve(internet(), 8090, model_server("203.0.113.10", "8090"));
  const Provider provider(kClaude.host, {"--redirect", "http://example.net:8090"});
  EXPECT_THAT(agent.sh(kAskModel), Prints(" 307"));
  EXPECT_THAT(provider.requests(), HasSubstr(kKey));
  EXPECT_THAT(other.so_far().out, AllOf(HasSubstr("placeholder"), Not(HasSubstr(kKey))));
}

}  // namespace
}  // namespace agentuser::lab
