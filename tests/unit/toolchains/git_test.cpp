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
      excludesFile = ~/.ignored)");
  write(".ignored", "*.swp\n");
  EXPECT_THAT(take().notes, ElementsAre(HasSubstr("unsigned")));
  EXPECT_EQ(setting("commit.gpgSign"), "");
  EXPECT_EQ(setting("alias.st"), "status --short");
  EXPECT_EQ(setting("color.diff.old"), "red");
  EXPECT_EQ(setting("core.excludesFile"), "/home/agent-site/.ignored");
  EXPECT_EQ(home_file(".ignored"), "*.swp\n");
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
  take();
  EXPECT_THAT(left_out(), ElementsAre("~/.gitconfig lies where an agent can change it"));
  EXPECT_EQ(setting("user.email"), "a@example.org");
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
}

TEST_F(Git, SurvivesBrokenFiles) {
  write(".gitconfig", "[user]\nemail = ada@example.org\n");
  write("src/site/.git/config", "[broken");
  take();
  EXPECT_EQ(setting("user.email"), "ada@example.org");
  write(".gitconfig", "[broken");
  take();
  EXPECT_THAT(left_out(), ElementsAre(HasSubstr("your git configuration cannot be read")));
}

TEST_F(Git, NeverCopiesAKeyThatASettingNames) {
  write(".ssh/id_rsa", "hunter2");
  write(".gitconfig", "[core]\nexcludesFile = ~/.ssh/id_rsa\nhooksPath = ~/.ssh\n");
  take();
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
  EXPECT_THAT(left_out(), Contains(HasSubstr("~/.ssh/id_rsa may hold a credential")));
}

TEST_F(Git, KnowsOnlyTheHostsOfTheProjectsRemotes) {
  const std::string key =
      " ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl";
  write("src/site/.git/config", "[remote \"origin\"]\nurl = work:team/site\n");
  write(".ssh/config", "Include more\nHost private\n  HostName private.example\n");
  write(".ssh/more", "Match exec \"touch " + at("ran") +
                         "\"\n  User nobody\n"
                         "Host work\n  HostName git.example\n  Port 2222\n  User git\n  "
                         "IdentityFile ~/.ssh/hunter2\n");
  write(".ssh/known_hosts",
        "private.example,[git.example]:2222" + key + " ada@hunter2\nprivate.example" + key + "\n");
  take();
  EXPECT_EQ(home_file(".ssh/config"),
            "Host work\n  hostname git.example\n  port 2222\n  user git\nMatch all\n");
  EXPECT_EQ(home_file(".ssh/known_hosts"), "[git.example]:2222" + key + "\n");
  EXPECT_FALSE(fs::exists(at("ran")));
}

}  // namespace
}  // namespace agentuser
