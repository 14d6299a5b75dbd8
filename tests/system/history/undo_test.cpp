// undo takes back what the agent did, and keeps what the owner did.
#include "history/history_lab.h"

namespace agentuser::lab {
namespace {

IN_BOTH_MODES(History);
INSTANTIATE_TEST_SUITE_P(, AclHistory, testing::Values("acl"));

TEST_P(History, UndoAndRedoCoverEveryKindOfChange) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  const std::string before = tree();
  const Result run = agent.sh(R"(
    git reset -q --hard HEAD~1; git clean -qfdx; chmod 600 build.sh; ln -sfn build.sh link
    mv src lib; mkdir -p new/deep; echo new >new/deep/file; chmod 555 new/deep
    (umask 077; echo private >private); python3 -c 'import os; os.truncate(".gitignore", 3)')");
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("work that git did not have: README, config.local, notes.txt"),
                    HasSubstr("try: agentuser undo site\n")));
  const std::string after = tree();
  EXPECT_THAT(command({"undo", "--dry-run"}), Prints("Would undo step 1"));
  EXPECT_EQ(tree(), after);

  EXPECT_THAT(command({"undo"}), AllOf(Prints("Undid step 1"), Prints("restored  notes.txt")));
  EXPECT_EQ(tree(), before);
  EXPECT_THAT(command({"undo"}), Prints("Nothing to undo"));
  EXPECT_THAT(agent.sh("test -w notes.txt -a -w src/main.c -a -x build.sh"), Succeeds());
  EXPECT_THAT(command({"redo"}), Prints("Redid step 1"));
  EXPECT_EQ(tree(), after);
  EXPECT_THAT(command({"redo"}), Prints("Nothing to redo"));
  command({"destroy", "site"}).check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_EQ(tree(), before);
  EXPECT_THAT(owner("stat -c %a notes.txt build.sh src; ls -ld src | grep -v +"),
              Prints("644\n755\n755\n"));
}

TEST_P(History, OnlyTheAgentsLinesGoBack) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  const Process login = keep_busy(agent);
  const Result run =
      agent.sh("sed -i 's/^2$/agent/' src/main.c; echo agent >>notes.txt; echo a >both");
  EXPECT_THAT(run.err, Not(HasSubstr("undo")));
  owner("sed -i 's/^19$/owner/' src/main.c; echo owner >>notes.txt; echo o >>both; echo o >mine")
      .check();

  const Result undone = command({"undo"});
  EXPECT_THAT(undone, AllOf(ExitsWith(1), FailsWith("conflict  notes.txt  you have changed it too"),
                            FailsWith("conflict  both")));
  EXPECT_THAT(owner("seq 20 | sed 's/^19$/owner/' | cmp - src/main.c; cat notes.txt both mine"),
              PrintsExactly("my notes\nagent\nowner\na\no\no\n"));
  EXPECT_EQ(agent.status().at("state"), "running");

  EXPECT_THAT(command({"undo", "--force"}), FailsWith("needs the paths to be named"));
  EXPECT_THAT(command({"undo", "--force", "notes.txt"}), Prints("reverted  notes.txt"));
  EXPECT_EQ(ada.read(project / "notes.txt"), "my notes\n");
  EXPECT_THAT(command({"redo"}), Succeeds());
  EXPECT_EQ(ada.read(project / "notes.txt"), "my notes\nagent\nowner\n");
}

TEST_P(History, ABranchWithTheOwnersCommitsOnTopIsLeftAlone) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  agent.sh("echo a >a; git add a; git commit -qm Agent; git branch spare").check();
  owner("echo o >o; git add o; git commit -qm Owner").check();
  EXPECT_THAT(command({"undo"}), FailsWith("conflict  branch main"));
  EXPECT_THAT(owner("git fsck --no-dangling; git log --format=%s; git branch; ls a || true"),
              PrintsExactly("Owner\nAgent\nUnpushed\nFirst\n* main\n"));
}

TEST_P(History, WhatTheOwnerStagedStaysStaged) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  agent.sh("echo a >a; git add a; git commit -qm Agent").check();
  owner("git add notes.txt").check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_THAT(owner("git status --short; git log --format=%s"),
              PrintsExactly(" M README\nA  notes.txt\nUnpushed\nFirst\n"));
}

TEST_P(History, ARepositoryThatTheAgentMadeGoesAndComesBack) {
  const Agent agent = create();
  agent
      .sh("git init -q; echo a >a; git add a; git commit -qm A; git remote add origin "
          "git@example.org:a")
      .check();
  const std::string after = tree();
  EXPECT_THAT(command({"undo", "--to", "0"}), Succeeds());
  EXPECT_THAT(owner("ls -A"), PrintsExactly(""));
  EXPECT_THAT(command({"redo"}), Succeeds());
  EXPECT_EQ(tree(), after);
}

TEST_P(AclHistory, StepsAreListedShownAndUndoneOneByOne) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  EXPECT_THAT(command({"history"}), Prints("No agent has changed this project yet"));
  agent.sh("sed -i 's/^2$/two/' src/main.c; touch $'odd\\e[2Jname'").check();
  owner("touch build.sh").check();
  agent.sh("git status").check();
  EXPECT_THAT(command({"checkpoint", "-m", "it works"}), Prints("agentuser undo --to 2"));
  agent.sh("rm -r src; echo one >one").check();
  agent.sh("echo two >two").check();

  const Json listed = steps();
  ASSERT_EQ(listed.size(), 4) << listed;
  EXPECT_EQ(listed[2].at("label"), "it works");
  EXPECT_EQ(listed[1].at("step"), 3);
  EXPECT_EQ(listed[1].at("files"), 2);
  EXPECT_EQ(listed[1].at("added_lines"), 1);
  EXPECT_EQ(listed[1].at("removed_lines"), 20);
  EXPECT_THAT(command({"history", "site"}), Prints("odd\\x1b[2Jname, src/main.c"));
  EXPECT_THAT(command({"diff"}), PrintsThat(AllOf(HasSubstr("+two"), Not(HasSubstr("+one")))));
  EXPECT_THAT(command({"diff", "--step", "1", "--", "src"}), Prints("-2\n+two\n"));
  EXPECT_THAT(command({"diff", "site", "--step", "3", "--stat"}), Prints("+1 -20"));
  EXPECT_THAT(command({"diff", "--step", "9"}), FailsWith("there is no step 9"));
  EXPECT_THAT(command({"undo", "--to", "9"}), FailsWith("there is no step 9"));
  EXPECT_THAT(command({"undo", "--", "README"}), FailsWith("no change of the agent's"));

  const Terminal watch = ada.terminal({"agentuser", "watch"});
  EXPECT_TRUE(watch.shows("site  step 3"));
  EXPECT_TRUE(watch.shows("one, src/main.c"));

  EXPECT_THAT(command({"undo", "src/main.c"}), Prints("restored  src/main.c"));
  EXPECT_THAT(owner("ls one two src/main.c"), Succeeds());
  EXPECT_THAT(command({"undo", "--to", "2"}), Prints("Undid steps 3 to 4"));
  EXPECT_TRUE(watch.shows("step 4 (undone)"));
  EXPECT_THAT(owner("test ! -e one -a ! -e two; grep two src/main.c"), Succeeds());
  EXPECT_THAT(command({"undo", "site"}), Prints("Undid step 1"));
  EXPECT_THAT(owner("seq 20 | cmp - src/main.c"), Succeeds());
}

TEST_P(AclHistory, AQuietSpellEndsAStep) {
  const Agent agent = create();
  agent.sh("touch a; sleep 1; touch b; sleep 31; touch c").check();
  ASSERT_EQ(steps().size(), 2);
  EXPECT_EQ(steps()[1].at("files"), 2);
}

TEST_P(AclHistory, ALoginWaitsForEditsMadeWhileTheSandboxWasStopped) {
  const Agent agent = create();
  owner("mkdir many; cd many; seq 12000 | xargs touch; echo late >../notes.txt").check();
  command({"sync"}).check();
  owner("echo later >>notes.txt; echo last >many/12000").check();
  agent.ssh({"rm", "notes.txt", "many/12000"}).check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_THAT(owner("cat notes.txt many/12000"), PrintsExactly("late\nlater\nlast\n"));
}

TEST_P(AclHistory, ALinkedWorktreesCommitsAreCovered) {
  ada.sh("git init -q src/main; cd src/main; git commit -q --allow-empty -m First; git worktree "
         "add -q ../site")
      .check();
  const Agent agent = create();
  agent.sh("echo a >a; git add a; git commit -qm Agent").check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_THAT(owner("git log --format=%s; git status --short"), PrintsExactly("First\n"));
}

TEST_P(AclHistory, AHistoryOutlivesItsLastAgentBySevenDays) {
  owner("echo mine >notes.txt").check();
  EXPECT_THAT(command({"run", "--rm", "--", "rm", "notes.txt"}).err,
              HasSubstr("notes.txt\n  try: agentuser undo\n"));
  const std::string directory = store();
  ada.run({"touch", "-d", "6 days ago", directory + "/no-agent"}).check();
  EXPECT_EQ(steps().size(), 1);
  EXPECT_THAT(command({"diff"}), Prints("-mine"));
  ada.run({"touch", "-d", "8 days ago", directory + "/no-agent"}).check();
  EXPECT_THAT(command({"history"}), FailsWith("no agent has a history of this directory"));
  EXPECT_FALSE(fs::exists(directory));
}

TEST_P(AclHistory, ItCanBeTurnedOffAndOn) {
  const Agent agent = create({"--set", "history.size=off"});
  agent.sh("touch a").check();
  EXPECT_THAT(command({"undo"}), FailsWith("history.size is off"));
  EXPECT_FALSE(fs::exists(ada.home() / ".local/state/agentuser"));
  EXPECT_THAT(command({"modify", "--set", "history.size=none"}), FailsWith("from 8M to 1T"));
  EXPECT_THAT(command({"modify", "--set", "history.size=1GiB"}), Prints("up to 1"));
  agent.sh("touch b").check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_THAT(owner("ls"), PrintsExactly("a\n"));
}

TEST_P(AclHistory, PackingRefsIsNoChange) {
  owner(kMakeRepository).check();
  owner("git branch topic/kept; git tag -am Old old; git gc -q").check();
  const Agent agent = create();
  const std::string before = tree();
  agent.sh("echo a >a; git add a; git commit -qm Agent; git branch topic/new; git tag -d old")
      .check();
  agent.sh("git gc -q").check();
  owner("git branch mine; git gc -q").check();
  const std::string after = tree();
  EXPECT_THAT(
      command({"undo", "--to", "0"}),
      AllOf(Prints("Undid steps 1 to 2:\n"), Prints("reverted  branch main, from "),
            Prints("removed   branch topic/new, was at "), Prints("restored  tag old, at ")));
  EXPECT_THAT(owner("git log --format=%s -1 mine"), PrintsExactly("Agent\n"));
  owner("git pack-refs --all").check();
  EXPECT_THAT(command({"redo"}), Prints("changed   branch main"));
  EXPECT_EQ(tree(), after);
  command({"undo", "--to", "0"}).check();
  owner("git branch -qD mine").check();
  EXPECT_EQ(tree(), before);
}

TEST_P(AclHistory, TheOwnersCommitSurvivesWhenBothHavePackedRefs) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  agent.sh("echo a >a; git add a; git commit -qm Agent; git gc -q").check();
  owner("echo o >o; git add o; git commit -qm Owner; git gc -q").check();
  EXPECT_THAT(command({"undo"}),
              AllOf(FailsWith("conflict  branch main"), Not(FailsWith("--force"))));
  EXPECT_THAT(owner("git fsck --no-dangling; git log -2 --format=%s"),
              PrintsExactly("Owner\nAgent\n"));
  EXPECT_THAT(command({"history"}), Prints("(partly undone)"));
}

TEST_P(AclHistory, ARepositoryWithPackedRefsComesBack) {
  owner(kMakeRepository).check();
  owner("git branch topic/deep/one; git tag -am Old old; git gc -q").check();
  const Agent agent = create();
  const std::string before = tree();
  agent.sh("git clone -q . copy; rm -rf .git/packed-refs .git/refs/tags").check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_EQ(tree(), before);
}

TEST_P(AclHistory, HeadIsNeverLeftOnARemovedBranch) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  agent.sh("git switch -qc feature; echo a >>README; git stash -q; git commit -qm A --allow-empty")
      .check();
  owner("echo o >>build.sh; git stash -q").check();
  EXPECT_THAT(command({"undo"}), FailsWith("conflict  refs/stash"));
  EXPECT_THAT(owner("git branch"), PrintsExactly("* main\n"));

  agent.sh("git branch other").check();
  owner("git switch -q other").check();
  EXPECT_THAT(command({"undo"}), FailsWith("conflict  branch other"));
  EXPECT_THAT(owner("git log -1 --format=%s"), PrintsExactly("Unpushed\n"));
}

TEST_P(AclHistory, AGrowingLogDoesNotKeepUndoFromGoingBack) {
  owner("git init -q; echo '*.log' >.gitignore").check();
  const Agent agent = create();
  agent.sh("touch one; echo started >server.log").check();
  agent.sh("echo request >>server.log").check();
  EXPECT_THAT(command({"undo"}), Prints("Undid step 1:\n  removed  one\n"));
  EXPECT_EQ(ada.read(project / "server.log"), "started\nrequest\n");
  agent.sh("echo request >>server.log").check();
  EXPECT_THAT(command({"redo"}), Prints("restored  one"));
  EXPECT_THAT(command({"undo", "--to", "0", "--", "server.log"}), Prints("removed  server.log"));
}

TEST_P(AclHistory, AnIgnoredDirectoryThatTheAgentRenamedStaysWhole) {
  owner(kMakeRepository).check();
  owner(
      "mkdir -p node_modules/a/empty; echo a >node_modules/a/index.js; seq 20 "
      ">node_modules/a/twin; ln -s a node_modules/b")
      .check();
  const Agent agent = create();
  const std::string before = owner("find node_modules | sort").text();
  agent.sh("mv node_modules spare").check();
  EXPECT_THAT(command({"undo"}), AllOf(FailsWith("moved     spare  "), Not(FailsWith("spare/")),
                                       Not(FailsWith("--force"))));
  EXPECT_EQ(owner("mv spare node_modules; find node_modules | sort").text(), before);
}

TEST_P(AclHistory, AMisplacedOperandIsPointedToItsPlace) {
  EXPECT_THAT(command({"fork", "copy"}), FailsWith("you have no agent to fork"));
  create().sh("echo new >b.txt").check();
  EXPECT_THAT(command({"undo", "2"}), FailsWith("agentuser undo --to 2"));
  EXPECT_THAT(command({"checkpoint", "hello"}), FailsWith("a label follows -m"));
  EXPECT_THAT(command({"diff", "b.txt"}), Prints("+new"));
}

TEST_P(AclHistory, APackedBranchGivesWayToADirectoryOfBranches) {
  owner(kMakeRepository).check();
  owner("git branch topic/one").check();
  const Agent agent = create();
  const std::string before = tree();
  agent.sh("git branch -qD topic/one; git branch topic").check();
  owner("git gc -q").check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_EQ(tree(), before);
}

}  // namespace
}  // namespace agentuser::lab
