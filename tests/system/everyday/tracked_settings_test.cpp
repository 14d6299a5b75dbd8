// Read-only files that git tracks follow the agent's git among the owner's commits, and no further.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

/// The settings hold "old" on main and "new" on next, and the branch bare has none.
class TrackedSettings : public Repository {
 protected:
  TrackedSettings() {
    owner(R"(git branch bare; mkdir .claude; echo old >.claude/settings.json
             git add .; git commit -qm old; git switch -qc next
             echo new >.claude/settings.json; echo two >>file; git commit -qam new
             git switch -q main)")
        .check();
  }

  /// After `script`, both sides see `contents` and a clean tree, and the file is still read-only.
  void expect_follows(const Agent& agent, const std::string& script,
                      const std::string& contents) const {
    SCOPED_TRACE(script);
    const std::string show = "\ncat .claude/settings.json; git status --short";
    EXPECT_THAT(agent.sh("exec 2>&1; " + script + show), PrintsExactly(contents + "\n"));
    EXPECT_THAT(owner(show), PrintsExactly(contents + "\n"));
    EXPECT_THAT(agent.sh("echo mine >.claude/settings.json"), FailsWith("Read-only file system"));
    EXPECT_EQ(said(agent, "flagged")(), "[]");
  }

  void expect_refused(const Agent& agent, const std::string& command) const {
    const std::string state = R"(git symbolic-ref HEAD; git rev-parse HEAD; git ls-files --stage
        find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 grep -H '')";
    const std::string before = owner(state).text();
    EXPECT_THAT(agent.sh(command), FailsWith("agentuser"));
    EXPECT_EQ(owner(state).text(), before) << command;
  }

  static constexpr auto kOwnWork =
      "git switch -qc topic; touch own; git add own; git commit -qm own";
};
IN_BOTH_MODES(TrackedSettings);

TEST_P(TrackedSettings, ACommitAfterASwitchKeepsTheTeamsChange) {
  const Agent agent = create();
  expect_follows(agent, "git switch -q next", "new");
  agent.sh("touch work; git add -A; git commit -qm work").check();
  EXPECT_THAT(owner("git show --format= --name-only"), PrintsExactly("work\n"));
  expect_follows(agent, "git switch -q main", "old");
  EXPECT_THAT(owner("echo mine >.claude/settings.json"), Succeeds());
}

TEST_P(TrackedSettings, FollowAMergeAndAReset) {
  const Agent agent = create();
  agent.sh(kOwnWork).check();
  expect_follows(agent, "git merge -q --no-edit next", "new");
  expect_follows(agent, "git reset -q --hard main", "old");
}

TEST_P(TrackedSettings, FollowARebaseAndAStash) {
  const Agent agent = create();
  agent.sh(kOwnWork).check();
  expect_follows(agent, "echo work >own; git stash -q; git rebase -q next", "new");
  expect_follows(agent, "git stash pop -q; git commit -qam work", "new");
  EXPECT_THAT(owner("git log --format=%s"), PrintsExactly("work\nown\nnew\nold\nfirst\n"));
}

TEST_P(TrackedSettings, TheOwnersUncommittedEditSurvivesAStashAndPop) {
  owner("echo edited >.claude/settings.json").check();
  // Git may refuse to stash the edit, but must not take it away and then fail to bring it back.
  EXPECT_THAT(create().sh("if git stash -q; then git stash pop -q; fi"), Succeeds());
  EXPECT_THAT(owner("cat .claude/settings.json"), PrintsExactly("edited\n"));
}

TEST_P(TrackedSettings, GoAndComeBackWithABranchThatLacksThem) {
  const Agent agent = create();
  EXPECT_THAT(agent.sh("git switch -q bare 2>&1; git status --short; ls -A"),
              PrintsExactly(".git\nfile\n"));
  EXPECT_THAT(owner("git status --short; ls -A"), PrintsExactly(".git\nfile\n"));
  expect_follows(agent, "git switch -q next", "new");
}

TEST_P(TrackedSettings, ArriveInAProjectThatHadNone) {
  owner("git switch -q bare").check();
  expect_follows(create(), "git switch -q next", "new");
}

TEST_P(TrackedSettings, FollowACommitThatTheOwnerMakesDuringTheLogin) {
  owner("git worktree add -q ~/elsewhere next").check();
  const Agent agent = create();
  Process login = agent.start(bash(R"(echo up; until [ -e go ]; do sleep 0.05; done; rm go
      git merge -q next; cat .claude/settings.json; git status --short)"));
  login.wait_for_output("up");
  owner("(cd ~/elsewhere; echo newer >.claude/settings.json; git commit -qam newer); touch go")
      .check();
  EXPECT_THAT(login.wait(), PrintsExactly("up\nnewer\n"));
  EXPECT_THAT(owner("cat .claude/settings.json; git status --short"), PrintsExactly("newer\n"));
}

TEST_P(TrackedSettings, ATrackedHooksDirectoryFollowsToo) {
  owner(R"(git config core.hooksPath .githooks
           hook() { printf '#!/bin/sh\necho %s\n' "$2" >.githooks/$1; chmod +x .githooks/$1; }
           mkdir .githooks; hook pre-commit old; hook post-commit dropped
           git add .; git commit -qm hooks; git switch -qc hooks
           hook pre-commit new; hook commit-msg added; rm .githooks/post-commit
           git add .; git commit -qm changed; git switch -q main)")
      .check();
  const Agent agent = create();
  const std::string commit = "git status --short; git commit -qm x --allow-empty 2>&1";
  EXPECT_THAT(agent.sh("git switch -q hooks; " + commit), PrintsExactly("new\nadded\n"));
  EXPECT_THAT(owner(commit), PrintsExactly("new\nadded\n"));
  EXPECT_THAT(agent.sh("echo >>.githooks/pre-commit"), FailsWith("Read-only file system"));
  EXPECT_THAT(agent.sh("git switch -q main; " + commit), PrintsExactly("old\ndropped\n"));
  EXPECT_THAT(owner("echo >>.githooks/pre-commit"), Succeeds());
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

TEST_P(TrackedSettings, NeverTakeContentsThatTheAgentMadeUp) {
  const Agent agent = create();
  // Git writes in order of name, so one ordinary file comes before the settings and one after.
  agent
      .sh(R"(export GIT_INDEX_FILE=~/index; git read-tree HEAD
              blob=$(echo made-up | git hash-object -w --stdin)
              for path in .before .claude/settings.json file; do
                git update-index --add --cacheinfo 100644,$blob,$path
              done
              git branch made-up $(git commit-tree -p HEAD -m made-up $(git write-tree)))")
      .check();
  for (const char* command :
       {"git switch made-up", "git merge made-up", "git reset --hard made-up"})
    expect_refused(agent, command);
  expect_follows(agent, "git switch -q next", "new");
  EXPECT_THAT(owner("git switch -q made-up; cat .claude/settings.json"),
              PrintsExactly("made-up\n"));
}

TEST_P(TrackedSettings, APathThatTheOwnerProtectedDoesNotFollow) {
  owner(R"(echo old >deploy.sh; git add .; git commit -qm deploy; git branch same
           git switch -qc changed; echo new | tee .before deploy.sh >file; git add .
           git commit -qm changed; git switch -q main)")
      .check();
  EXPECT_THAT(try_create({"--set", "files.protect=deploy.sh"}).check().err,
              testing::AllOf(HasSubstr("tracked by git"), HasSubstr("deploy.sh")));
  const Agent agent(ada, "site", project);
  expect_refused(agent, "git switch changed");
  EXPECT_THAT(agent.sh("echo mine >deploy.sh"), FailsWith("Read-only file system"));
  EXPECT_THAT(agent.sh("git switch same"), Succeeds());
  EXPECT_THAT(owner("git switch -q changed; cat deploy.sh"), PrintsExactly("new\n"));
}

}  // namespace
}  // namespace agentuser::lab
