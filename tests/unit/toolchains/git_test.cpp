#include "lib/base/capture.h"
#include "lib/base/process.h"
#include "made_up_home.h"

namespace agentuser {
namespace {

class Git : public MadeUpHome {
 protected:
  Git() { run_checked({"/usr/bin/git", "init", "--quiet", at("src/site")}); }

  /// What git itself reads from the generated file.
  [[nodiscard]] std::string setting(const std::string& key) const {
    write("generated", tools.gitconfig);
    return std::string(trim(run({{"/usr/bin/git", "config", "--file", at("generated"), key}}).out));
  }
};

TEST_F(Git, TakesTheIdentityThatTheOwnerHasInThisProject) {
  write(".gitconfig",
        "[include]\npath = .config/me\n[includeIf \"gitdir:~/src/\"]\npath = work\n"
        "[includeIf \"gitdir:~/other/\"]\npath = play\n");
  write(".config/me",
        "[user]\nname = \"Ada \\\"L\\\" \\\\ #1\\n[core]\"\nemail = ada@home.example\n");
  write("work", "[user]\nemail = ada@work.example\n");
  write("play", "[user]\nemail = ada@play.example\n");
  EXPECT_THAT(take().notes, IsEmpty());
  EXPECT_EQ(setting("user.name"), "Ada \"L\" \\ #1\n[core]");
  EXPECT_EQ(setting("user.email"), "ada@work.example");
  EXPECT_EQ(setting("safe.directory"), "*");
  EXPECT_EQ(setting("core.checkStat"), "minimal");
}

TEST_F(Git, KeepsHabitsAndDropsKeysAndHelpers) {
  write(".gitconfig", R"([user]
      email = ada@example.org
      signingKey = hunter2
    [commit]
      gpgSign
    [alias]
      st = status --short
      up = !curl -H 'Authorization: hunter2'
    [color "diff"]
      old = red
    [credential]
      helper = hunter2
    [url "https://hunter2@example.org"]
      insteadOf = x:
    [core]
      excludesFile = ~/.ignored
      hooksPath = hunter2)");
  write(".ignored", "*.swp\n");
  EXPECT_THAT(take().notes, ElementsAre(HasSubstr("unsigned")));
  EXPECT_EQ(setting("commit.gpgSign"), "");
  EXPECT_EQ(setting("alias.st"), "status --short");
  EXPECT_EQ(setting("color.diff.old"), "red");
  EXPECT_EQ(setting("core.excludesFile"), "/home/agent-site/.agentuser/gitignore");
  EXPECT_EQ(home_file(".agentuser/gitignore"), "*.swp\n");
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
}

TEST_F(Git, OverridesSigningThatTheRepositoryAsksFor) {
  write("src/site/.git/config", "[commit]\ngpgsign = true\n");
  EXPECT_THAT(take().environment, Contains(Pair("GIT_CONFIG_KEY_0", "commit.gpgsign")));
}

TEST_F(Git, LetsNoFileThatAnAgentCanWriteChooseWhatIsCopied) {
  write(".ssh/key", "hunter2");
  const std::string text = "[user]\nemail = a@example.org\n[core]\nexcludesFile = ~/.ssh/key\n";
  write("src/site/.git/config", text);
  write("src/site/gitconfig", text);
  link(".gitconfig", "src/site/gitconfig");
  EXPECT_THAT(take().notes, ElementsAre(HasSubstr("An agent can change ~/.gitconfig")));
  EXPECT_EQ(setting("user.email"), "a@example.org");
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
}

TEST_F(Git, SurvivesBrokenFiles) {
  write(".gitconfig", "[user]\nemail = ada@example.org\n");
  write("src/site/.git/config", "[broken");
  take();
  EXPECT_EQ(setting("user.email"), "ada@example.org");
  write(".gitconfig", "[broken");
  EXPECT_THAT(take().notes, Contains(HasSubstr("bad config line")));
}

}  // namespace
}  // namespace agentuser
