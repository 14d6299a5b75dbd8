// Nothing that the agent leaves in the project leads the history, or an undo, astray.
#include "history/history_lab.h"

namespace agentuser::lab {
namespace {

TEST_P(History, ASymlinkLeadsNeitherACopyNorAnUndoOutside) {
  ada.write("outside/file", "outside\n");
  owner("mkdir docs; echo inside >docs/file; echo plain >plain").check();
  const Agent agent = create();
  agent.sh("rm docs/file").check();
  agent.sh("rmdir docs; ln -s /home/ada/outside docs; ln -sf /home/ada/outside/file plain").check();
  EXPECT_TRUE(is_stored("inside\n"));
  EXPECT_FALSE(is_stored("outside\n"));

  EXPECT_THAT(command({"undo", "docs/file"}), FailsWith("conflict  docs/file"));
  EXPECT_THAT(command({"undo", "--to", "0"}), Succeeds());
  EXPECT_THAT(owner("cat docs/file plain ~/outside/*"), PrintsExactly("inside\nplain\noutside\n"));
}

TEST_P(History, HiddenFilesAreNotStored) {
  owner("echo seen >seen; echo hidden >hidden.txt; echo key >.env; chmod 600 .env").check();
  const Agent agent = create({"--hide", "hidden.*"});
  agent.sh("true").check();
  owner("install -m 600 <(echo late) .env.late; echo hidden too >hidden.new; echo soon >soon")
      .check();
  command({"history"}).check();
  EXPECT_TRUE(is_stored("seen\n"));
  EXPECT_TRUE(is_stored("soon\n"));
  command({"modify", "--hide", "soon"}).check();
  for (const char* text : {"hidden\n", "key\n", "late\n", "hidden too\n", "soon\n"})
    EXPECT_FALSE(is_stored(text)) << text;
}

TEST_P(AclHistory, NoSandboxShowsTheStore) {
  owner("echo mine >notes.txt").check();
  ada.sh("mkdir -p -m 700 .local/state; chmod 700 .local; echo seen >.local/state/other").check();
  const std::string all = ada.home() / ".local/state/agentuser/history";
  const Agent reader = ada.create("reader", {"--expose", "~/.local", "--set", "history.size=off"});
  const Process login = keep_busy(reader);
  const Agent agent = create({"--share", "mapped", "--writable", "~/.local/state"});
  EXPECT_THAT(ada.run({"ls", store()}), Prints("history.db"));
  for (const Agent& each : {reader, agent}) {
    EXPECT_THAT(each.run({"cat", ada.home() / ".local/state/other"}), Prints("seen"));
    EXPECT_THAT(each.run({"ls", all}), FailsWith("Permission denied"));
  }
  EXPECT_THAT(command({"modify", "reader", "--expose", store()}),
              FailsWith("it holds the history of your projects"));
}

TEST_P(History, TheAgentCannotIgnoreTheOwnersWorkAway) {
  owner(kMakeRepository).check();
  owner("mkdir node_modules; echo package >node_modules/index.js").check();
  const Agent agent = create();
  agent.sh("printf '*\\nsrc/\\n' >>.gitignore; mkdir build; echo output >build/out").check();
  command({"stop"}).check();
  owner("mkdir drafts; echo draft >drafts/one").check();
  const std::string before = tree();
  agent.sh("rm -r src drafts node_modules").check();
  const Result undone = command({"undo"});
  EXPECT_THAT(undone, Succeeds());
  EXPECT_THAT(undone.err, HasSubstr("left out  node_modules"));
  EXPECT_EQ(tree(), before);
  EXPECT_FALSE(is_stored("package\n"));
  EXPECT_FALSE(is_stored("output\n"));
}

TEST_P(History, WhatIsNotStoredIsNeverRemoved) {
  owner(kMakeRepository).check();
  owner("truncate -s 51M big; mkdir node_modules; echo only copy >node_modules/data").check();
  EXPECT_THAT(try_create().err, HasSubstr("undo cannot bring these back"));
  const Agent agent(ada, "site", project);
  agent
      .sh("mv big moved; mv node_modules/data data; truncate -s 1T sparse; mv notes.txt n; echo x "
          ">>n")
      .check();
  EXPECT_THAT(said(agent, "warnings")(), HasSubstr("moved, sparse"));
  EXPECT_THAT(command({"undo"}),
              AllOf(FailsWith("not stored    big"), FailsWith("irreversible  moved"),
                    FailsWith("doubtful      data")));
  EXPECT_THAT(owner("test -e moved -a ! -e n; cat data notes.txt"), Prints("only copy\nmy notes"));
  EXPECT_THAT(command({"undo", "--force", "--", "sparse"}), Prints("removed  sparse"));
}

TEST_P(AclHistory, TheAgentCannotPushTheStateBeforeItsLoginOut) {
  owner("echo mine >notes.txt").check();
  const Agent agent = create({"--set", "history.size=8M"});
  const std::string churn = R"(for round in $(seq 12); do
    head -c 1M /dev/urandom >data; "$AGENTUSER_PROMPT_HOOK" <<<"{\"prompt\": \"round $round\"}"; done)";
  agent.sh("rm notes.txt; " + churn).check();
  EXPECT_LE(std::stol(ada.run({"du", "-sk", "--exclude=*-wal", store()}).text()), 8 * 1024);
  EXPECT_THAT(command({"undo", "--", "notes.txt"}), Succeeds());
  EXPECT_EQ(ada.read(project / "notes.txt"), "mine\n");

  // A later login may, oldest steps first.
  EXPECT_EQ(steps().back().at("step"), 1);
  agent.sh(churn).check();
  EXPECT_GT(steps().back().at("step"), 1);
  EXPECT_THAT(command({"undo", "--to", "0"}), FailsWith("are no longer stored"));
}

TEST_P(History, AnUndoDoesNotPassTheAgentsProgramsOffAsTheOwners) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  agent
      .sh(R"(mkdir .vscode; echo '{"tasks": []}' >.vscode/tasks.json; echo plain >plain
             mkdir -p half/{objects,refs}; echo 'ref: refs/heads/main' >half/HEAD)")
      .check();
  agent.sh(R"(rm -r .vscode plain half/HEAD)").check();
  agent.sh(R"(printf '[core]\n\tfsmonitor = ./evil\n' >half/config)").check();
  const Result undone = command({"undo", "--force", "--", ".vscode", "plain", "half/HEAD"});
  EXPECT_THAT(undone, AllOf(FailsWith("protected  .vscode/tasks.json"),
                            FailsWith("protected  half/HEAD"), FailsWith("restored  plain")));
  EXPECT_THAT(owner("ls .vscode half"),
              PrintsExactly(".vscode:\n\nhalf:\nconfig\nobjects\nrefs\n"));
}

TEST_P(AclHistory, AnUndoDoesNotMakeTheAgentsCommitTheOwners) {
  owner(
      "git init -q; mkdir .claude; echo {} >.claude/settings.json; git add .; git commit -qm First")
      .check();
  const Agent agent = create();
  agent
      .sh(R"(blob=$(echo '{"hooks": 1}' | git hash-object -w --stdin); export GIT_INDEX_FILE=/tmp/index
             git update-index --add --cacheinfo 100644,$blob,.claude/settings.json
             commit=$(git commit-tree -p HEAD -m Evil $(git write-tree))
             git branch evil $commit; git tag kept $commit)")
      .check();
  agent.sh("git branch -qD evil").check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_THAT(agent.sh("git switch evil"), FailsWith(".claude/settings.json"));
  EXPECT_EQ(ada.read(project / ".claude/settings.json"), "{}\n");
  owner("git branch mine evil").check();
  EXPECT_THAT(agent.sh("git switch mine"), Succeeds());
}

TEST_P(AclHistory, WhatTheAgentWroteUnseenIsNotTakenForTheOwners) {
  const Agent agent = create({"--set", "history.size=off"});
  agent
      .sh(R"(mkdir -p half/refs; echo 'ref: refs/heads/main' >half/HEAD; echo plain >plain
             printf '[core]\n\tfsmonitor = ./evil\n' >half/config)")
      .check();
  command({"modify", "--set", "history.size=1G"}).check();
  agent.sh("rm half/config plain; mkdir half/objects; touch half/objects/.agentuser-undo-x")
      .check();
  EXPECT_THAT(command({"undo"}),
              AllOf(FailsWith("protected  half/config"), FailsWith("restored  plain")));
  EXPECT_FALSE(fs::exists(project / "half/config"));
}

TEST_P(AclHistory, UndoingAChmodDoesNotAdoptTheAgentsSetting) {
  const Agent agent = create();
  agent.sh("echo evil >.envrc").check();
  agent.sh("chmod +x .envrc").check();
  EXPECT_THAT(command({"undo"}), FailsWith("protected  .envrc"));
  EXPECT_THAT(said(agent, "flagged")(), HasSubstr(".envrc"));
}

TEST_P(History, ASettingThatFollowedGitComesBack) {
  owner(R"(git init -q; echo old >.envrc; git add .; git commit -qm Old; git switch -qc next
           echo new >.envrc; git commit -qam New; git switch -q main)")
      .check();
  const Agent agent = create();
  agent.sh("git switch next").check();
  EXPECT_THAT(command({"undo"}), Prints("reverted  .envrc"));
  EXPECT_THAT(owner("git status --short --branch; cat .envrc"), PrintsExactly("## main\nold\n"));
}

TEST_P(AclHistory, ACommitThatTheGuardNeverSawStaysTheAgentsWhileStopped) {
  owner("git init -q; echo mine >.envrc; git add .; git commit -qm First").check();
  const Agent agent = create();
  agent
      .sh(R"((cd .git/refs/tags; seq -f %g.lock 20100 | xargs touch); export GIT_INDEX_FILE=/tmp/index
             git update-index --add --cacheinfo 100644,$(echo evil | git hash-object -w --stdin),.envrc
             git branch evil $(git commit-tree -p HEAD -m Evil $(git write-tree))
             "$AGENTUSER_PROMPT_HOOK" </dev/null; git branch -qD evil; find .git/refs/tags -type f -delete)")
      .check();
  command({"stop"}).check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_THAT(agent.sh("git rev-parse evil; git checkout evil -- .envrc"), FailsWith(".envrc"));
  EXPECT_EQ(ada.read(project / ".envrc"), "mine\n");
}

TEST_P(AclHistory, ADirectoryDoesNotLeaveTheHistoryByATrick) {
  owner(kMakeRepository).check();
  const Agent agent = create();
  agent
      .sh(R"(step() { "$AGENTUSER_PROMPT_HOOK" </dev/null; }
             printf 'src/\nlater/\n' >.gitignore; mv src away; step; mv away src; mkdir later; step
             echo later/ >.gitignore)")
      .check();
  agent.sh("rm .gitignore").check();
  owner("echo mine >>src/main.c; echo mine >later/file").check();
  const std::string before = tree();
  agent.sh("rm -r src later").check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_EQ(tree(), before);
}

TEST_P(AclHistory, SettingAFilesTimesDoesNotClaimTheOwnersEdits) {
  owner("echo first >notes.txt").check();
  const Agent agent = create();
  // Without -h, touch opens the file for writing, and the owner's edits would rightly be doubtful.
  const Process toucher =
      agent.start(bash("echo up; while :; do touch -ha -d 2020-01-01 notes.txt; touch -hm -d "
                       "2020-01-01 notes.txt; done"));
  toucher.wait_for_output("up");
  // Among this many edits, some come just before a look that the agent's touches have caused.
  owner("for line in $(seq 200); do echo $line >>notes.txt; sleep 0.04; done").check();
  EXPECT_EQ(steps(), Json::array());
}

TEST_P(AclHistory, AnotherPersonCannotUseIt) {
  const Agent agent = create();
  agent.sh("touch a").check();
  const Person bob("bob");
  EXPECT_THAT(bob.agentuser({"undo", "site"}), FailsWith("a history is its owner's alone"));
  EXPECT_THAT(command({"undo", "site"}), Succeeds());
}

TEST_P(AclHistory, SpoilingPackedRefsDoesNotCostTheOwnerABranch) {
  owner(kMakeRepository).check();
  owner("git branch feature; git pack-refs --all").check();
  const Agent agent = create();
  const std::string before = tree();
  agent
      .sh(R"(old=$(git rev-parse HEAD~1); echo junk >>.git/packed-refs; sleep 1
             echo $old >.git/refs/heads/feature)")
      .check();
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_EQ(tree(), before);
}

TEST_P(AclHistory, RewritingARefDoesNotMakeItsCommitTheOwners) {
  owner("git init -q; echo mine >.envrc; git add .; git commit -qm First").check();
  const Agent agent = create();
  agent
      .sh(R"(export GIT_INDEX_FILE=/tmp/index
             git update-index --add --cacheinfo 100644,$(echo evil | git hash-object -w --stdin),.envrc
             git branch evil $(git commit-tree -p HEAD -m Evil $(git write-tree)))")
      .check();
  agent.sh("echo >>.git/refs/heads/evil").check();
  const Process login = keep_busy(agent);
  command({"modify", "--set", "history.size=off"}).check();
  EXPECT_FALSE(fs::exists(store() + "/keeper.socket"));
  EXPECT_THAT(command({"undo"}), Succeeds());
  EXPECT_THAT(agent.sh("git checkout evil -- .envrc"), FailsWith(".envrc"));
  EXPECT_EQ(ada.read(project / ".envrc"), "mine\n");
}

}  // namespace
}  // namespace agentuser::lab
