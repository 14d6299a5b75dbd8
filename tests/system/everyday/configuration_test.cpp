// The agent's own git configuration, and what passes between it and the owner's.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

/// The remote origin has the branches main and feature.
class OwnConfiguration : public Repository {
 protected:
  OwnConfiguration() {
    owner(R"(git init -q --bare ~/origin; git remote add origin ~/origin
             git push -q origin main main:feature)")
        .check();
  }

  [[nodiscard]] std::string owners_settings() const {
    return owner("git config --local -l").text();
  }

  static constexpr auto kTracking =
      "git for-each-ref --format='%(refname:short):%(upstream:short)' refs/heads";
};
IN_BOTH_MODES(OwnConfiguration);

TEST_P(OwnConfiguration, TrackingOfTheOwnersRemoteFlowsBack) {
  const Agent agent = create({"--writable", ada.home() / "origin"});
  const auto expect_tracking = [&](const std::string& script, const std::string& tracking) {
    EXPECT_THAT(agent.sh(script + " 2>&1; " + kTracking), PrintsExactly(tracking));
    EXPECT_THAT(owner(kTracking), PrintsExactly(tracking)) << script;
  };
  expect_tracking("git switch -q feature", "feature:origin/feature\nmain:\n");
  expect_tracking("git branch -m renamed", "main:\nrenamed:origin/feature\n");
  expect_tracking("git push -qu origin main", "main:origin/main\nrenamed:origin/feature\n");
  expect_tracking("git switch -q main; git branch -qD renamed", "main:origin/main\n");
  EXPECT_THAT(owners_settings(), testing::Not(testing::HasSubstr("renamed")));
}

TEST_P(OwnConfiguration, NothingElseFlowsBack) {
  const std::string before = owners_settings();
  const Agent agent = create();
  ASSERT_THAT(
      agent.sh(R"(git clone -q --bare . ~/fork; git remote add fork ~/fork; git fetch -q fork
                          git switch -qc forked fork/main; git remote set-url origin ~/fork
                          git config branch.main.remote ~/fork; git config branch.main.rebase true
                          git config branch.main.merge refs/heads/main
                          git config alias.greet '!echo hello')"),
      Succeeds());
  EXPECT_THAT(agent.sh("git greet; git rev-parse --abbrev-ref @{upstream}"),
              PrintsExactly("hello\nfork/main\n"));
  EXPECT_THAT(owner("git greet"), FailsWith("not a git command"));
  EXPECT_EQ(owners_settings(), before);
  EXPECT_EQ(said(agent, "flagged")(), "[]");
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_EQ(owners_settings(), before);
}

TEST_P(OwnConfiguration, FollowsTheOwnersChangesAndSurvivesAStop) {
  owner("git config site.changed old; git config site.removed old").check();
  const Agent agent = create();
  const std::string list = "git config --get-regexp '^site[.]' | sort";
  ASSERT_THAT(agent.sh("git config site.agents own; " + list),
              PrintsExactly("site.agents own\nsite.changed old\nsite.removed old\n"));
  owner("git config site.changed new; git config --unset site.removed").check();
  EXPECT_THAT(agent.sh(list), PrintsExactly("site.agents own\nsite.changed new\n"));

  ada.agentuser({"stop", "site"}).check();
  owner("git config site.later added").check();
  EXPECT_THAT(
      agent.sh("git config site.more own; " + list),
      PrintsExactly("site.agents own\nsite.changed new\nsite.later added\nsite.more own\n"));
  EXPECT_THAT(owner(list), PrintsExactly("site.changed new\nsite.later added\n"));
}

TEST_P(OwnConfiguration, IsTheAgentsInASubmoduleAndAWorktreeToo) {
  add_submodule();
  owner("git worktree add -q tree").check();
  const Agent agent = create();
  for (const std::string git : {"git -C lib ", "git -C tree "}) {
    EXPECT_THAT(agent.sh(git + "config alias.greet '!echo hello'; " + git + "greet"),
                PrintsExactly("hello\n"));
    EXPECT_THAT(owner(git + "greet"), FailsWith("not a git command"));
  }
}

TEST_P(OwnConfiguration, TheAgentInitialisesAndAddsSubmodules) {
  add_submodule();
  owner("git submodule -q deinit lib; rm -rf .git/modules").check();
  const std::string before = owners_settings();
  const Agent agent = create({"--expose", ada.home() / "lib"});
  const std::string submodule = "git -c protocol.file.allow=always submodule -q ";
  ASSERT_THAT(agent.sh(submodule + "update --init"), Succeeds());
  ASSERT_THAT(agent.sh(submodule + "add " + (ada.home() / "lib").string() + " second"), Succeeds());

  const std::string show =
      "git -C lib log -1 --format=%s; git -C second log -1 --format=%s; git status --short";
  EXPECT_THAT(agent.sh("git commit -qm second; " + show), PrintsExactly("2\n2\n"));
  EXPECT_THAT(owner(show), PrintsExactly("2\n2\n"));
  EXPECT_EQ(owners_settings(), before);
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

}  // namespace
}  // namespace agentuser::lab
