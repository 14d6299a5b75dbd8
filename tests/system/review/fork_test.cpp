// Several agents work on copies of one project.
#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Forks : public Project {
 protected:
  Forks() {
    owner(R"(git init -q; echo node_modules >.gitignore; mkdir -p node_modules/double
             echo 'module.exports = (n) => 2 * n' >node_modules/double/index.js
             echo '{"scripts": {"test": "node test.js"}}' >package.json
             echo 'require("assert").equal(require("double")(2), 4); console.log("passed")' >test.js
             git add .; git commit -qm First; echo draft >untracked.txt)")
        .check();
  }
  Result command(const Arguments& arguments) const {
    return ada.agentuser(arguments, {.cwd = project});
  }
  Agent fork(const std::string& name) const {
    command({"fork", name}).check();
    return {ada, name, project};
  }
};

TEST_F(Forks, ThreeRunTheTestsAtOnceAndTheOwnerMergesTheirBranches) {
  ada.install_node();
  const Agent source = ada.create("site", {"--network", "none"});
  const Process login = keep_busy(source);
  std::vector<Process> runs;
  for (const char* name : {"one", "two", "three"}) {
    runs.push_back(fork(name).start(bash(R"(npm test; cat untracked.txt; echo ready
      until [ -e /tmp/go ]; do sleep 0.05; done
      echo work >$AGENTUSER_NAME.js; git add $AGENTUSER_NAME.js; git commit -qm "Work of $AGENTUSER_NAME")")));
  }
  for (const Process& run : runs) run.wait_for_output("ready");
  for (const char* name : {"one", "two", "three"})
    command({"run", name, "--", "touch", "/tmp/go"}).check();
  for (Process& run : runs) EXPECT_THAT(run.wait(), Prints("passed\ndraft\n"));
  EXPECT_THAT(owner("git status --short; git branch"), PrintsExactly("?? untracked.txt\n* main\n"));

  for (const std::string name : {"one", "two", "three"}) {
    EXPECT_THAT(command({"apply", name, "--branch"}), Prints("Work of " + name));
    EXPECT_THAT(owner("test ! -e " + name + ".js; git merge --no-edit agent/" + name), Succeeds());
    command({"destroy", name, "--force"}).check();
  }
  EXPECT_THAT(source.sh("git fsck; cat one.js two.js three.js"), Prints("work\nwork\nwork\n"));
}

TEST_F(Forks, AForkHasItsSourcesSettingsSecretsAndHiddenFiles) {
  const std::string shared = ada.mkdir("shared");
  owner("echo secret >hidden.txt; mkdir many; cd many; seq 10100 | xargs touch").check();
  ada.create("site", {"--hide", "hidden.txt", "--set", "env.STAGE=test", "--writable", shared});
  ada.agentuser({"secret", "set", "site", "TOKEN"}, {.input = "value"}).check();
  owner("install -m 600 <(echo late) many/.env").check();
  EXPECT_THAT(command({"fork", "copy", "--dry-run"}), Prints("Would fork site as agent-copy"));
  const Agent copy = fork("copy");
  EXPECT_THAT(copy.sh("cat many/.env"), FailsWith("Permission denied"));
  EXPECT_THAT(copy.sh("cat hidden.txt"), FailsWith("Permission denied"));
  EXPECT_THAT(copy.sh("echo $STAGE $TOKEN; cat untracked.txt"), Prints("test value\ndraft"));
  EXPECT_THAT(copy.run({"touch", shared + "/new"}), FailsWith("Read-only file system"));
  EXPECT_EQ(copy.status().at("fork_of"), "site");
  EXPECT_THAT(command({"fork", "stricter", "--hide", "test.js"}),
              Prints("hidden.txt, many/.env, test.js"));

  EXPECT_THAT(command({"status"}), Prints("site: "));
  EXPECT_THAT(command({"fork", "copy"}), FailsWith("the name copy is taken"));
  EXPECT_THAT(command({"fork", "site", "site"}), FailsWith("the name site is taken"));
  EXPECT_THAT(command({"undo", "copy"}), FailsWith("works on a copy"));
  EXPECT_THAT(root().agentuser({"fork", "site", "roots"}), FailsWith("only an agent's owner"));
}

TEST_F(Forks, OnlyOneAgentWorksInTheProjectItself) {
  ada.create_in(project, "first", {"--share", "review"});
  ada.create_in(project, "second", {"--share", "review"});
  EXPECT_THAT(command({"status"}), FailsWith("give one of: first, second"));
  EXPECT_THAT(command({"modify", "first", "--share", "acl"}), Succeeds());
  EXPECT_THAT(command({"modify", "second", "--share", "mapped"}),
              FailsWith("agent first can write"));
  EXPECT_THAT(command({"create", "third"}), FailsWith("agentuser fork first NEW"));
  EXPECT_THAT(command({"create", "inner", "node_modules", "--share", "review"}),
              FailsWith("overlaps"));
}

TEST_F(Forks, ABranchIsReplacedOnlyByForceAndItsSettingsAreNamed) {
  ada.create("site");
  const Agent copy = fork("copy");
  EXPECT_THAT(command({"apply", "copy", "--branch"}), Prints("has no commit that you lack"));
  copy.sh("echo {} >.mcp.json; git add .mcp.json; git commit -qm One").check();
  EXPECT_THAT(command({"apply", "copy", "--branch"}).check().err,
              HasSubstr("read them before you merge: .mcp.json"));
  copy.sh("git commit -q --amend -m Two; git gc -q").check();
  EXPECT_THAT(command({"apply", "copy", "--branch"}), FailsWith("add --force"));
  EXPECT_THAT(command({"apply", "copy", "--branch", "--force"}), Succeeds());
  EXPECT_THAT(owner("git log --format=%s agent/copy"), PrintsExactly("Two\nFirst\n"));

  // An object under another's hash must not reach the owner's repository.
  copy.sh(R"(echo true >a; git add a; git commit -qm Three; object() { echo .git/objects/${1:0:2}/${1:2}; }
             cp -f $(object $(echo false | git hash-object -w --stdin)) $(object $(git rev-parse :a)))")
      .check();
  EXPECT_THAT(command({"apply", "copy", "--branch"}), FailsWith("git could not make the branch"));
  EXPECT_THAT(owner("git fsck; git log -1 --format=%s agent/copy"), Prints("Two"));
}

TEST_F(Forks, ABranchsCommitsAreNotTheOwnersUntilMerged) {
  owner("echo mine >.envrc; git add .envrc; git commit -qm Setting").check();
  const Agent source = ada.create("site");
  source.sh("true").check();
  for (const std::string name : {"running", "stopped"}) {
    fork(name)
        .sh(R"sh(echo $AGENTUSER_NAME >.envrc; git commit -qam Change
               { echo "reset refs/heads/main"; echo "from $(git rev-parse HEAD)"
                 printf 'commit refs/heads/main\ncommitter a <a@b> 1 +0000\ndata 1\n%.1s\n' $(seq 1001)
               } | git fast-import --quiet)sh")
        .check();
    if (name == "stopped") command({"stop"}).check();
    EXPECT_THAT(command({"apply", name, "--branch"}).check().err,
                HasSubstr("before you merge: .envrc"));
    EXPECT_THAT(source.sh("git checkout agent/" + name + " -- .envrc"), FailsWith(".envrc"));
    EXPECT_EQ(ada.read(project / ".envrc"), "mine\n");
  }
  owner("git merge -q agent/running").check();
  EXPECT_THAT(
      source.sh("git checkout -q HEAD~1002 -- .envrc; git checkout main -- .envrc; cat .envrc"),
      Prints("running"));
}

TEST_F(Forks, ADiffForAPersonFoldsIgnoredDirectoriesAndListsCommits) {
  ada.create("site");
  const Agent copy = fork("copy");
  EXPECT_EQ(copy.status().at("waiting_changes"), 0);
  copy.sh(R"(mkdir node_modules/new dist; seq 300 | split -l1 - node_modules/new/; echo built >dist/out
             printf 'dist\ntest.js\n' >>.gitignore; echo // >>test.js; git commit -qam 'Add a comment')")
      .check();
  const auto is_folded = AllOf(HasSubstr("301 changes that git ignores"),
                               HasSubstr("Add a comment"), HasSubstr("test.js"),
                               Not(HasSubstr("dist/out")), Not(HasSubstr("node_modules/new/aa")));
  EXPECT_THAT(command({"diff", "copy", "--stat"}), PrintsThat(is_folded));
  EXPECT_THAT(ada.terminal({"agentuser", "diff", "copy"}).wait(), PrintsThat(is_folded));
  EXPECT_THAT(command({"diff", "copy", "--stat", "--all"}), Prints("node_modules/new/aa"));
  EXPECT_THAT(command({"diff", "copy"}), Prints("node_modules/new/aa"));
  EXPECT_GT(copy.status().at("waiting_changes"), 300);
  EXPECT_THAT(command({"status", "copy"}), Prints("waiting (agentuser diff copy --stat)"));
}

TEST_F(Forks, AForksCommitKeepsWhatTheOwnerMergedMeanwhile) {
  ada.create("site");
  const Agent copy = fork("copy");
  const Process login = keep_busy(copy);
  copy.sh("touch test.js; git status").check();
  owner("echo o >owners.js; git add owners.js; git commit -qm Owner").check();
  copy.sh("echo a >a.js; git add a.js").check();
  command({"stop", "copy"}).check();
  copy.sh("git commit -qm Agent").check();
  command({"apply", "copy", "--branch"}).check();
  EXPECT_THAT(owner("git merge -q --no-edit agent/copy; cat owners.js a.js"), Prints("o\na\n"));
}

TEST_F(Forks, AForkWithNoWorkOnItsCommitFollowsTheOwnerAtItsNextStart) {
  ada.create("site");
  const Agent copy = fork("copy");
  copy.sh("touch test.js; git status").check();
  owner("git switch -qc topic/next; echo o >owners.js; git add owners.js; git commit -qm Owner")
      .check();
  EXPECT_EQ(copy.status().at("waiting_changes"), 0);
  command({"stop", "copy"}).check();
  EXPECT_THAT(copy.sh("git status --short --branch; git log -1 --format=%s; echo // >>test.js"),
              PrintsExactly("## topic/next\n?? untracked.txt\nOwner\n"));

  owner("echo // owner >>test.js; git commit -qam Later").check();
  command({"stop", "copy"}).check();
  EXPECT_THAT(copy.sh("git log -1 --format=%s"), PrintsExactly("Owner\n"));
  command({"discard", "copy", "test.js"}).check();
  EXPECT_THAT(copy.sh("git status --short; git log -1 --format=%s"),
              PrintsExactly("?? untracked.txt\nLater\n"));
  EXPECT_THAT(command({"destroy", "copy"}), Succeeds());

  fork("idle").sh("true").check();
  owner("rm -rf $PWD").check();
  EXPECT_THAT(ada.agentuser({"destroy", "idle"}), Succeeds());
}

TEST_F(Forks, ApplyKeepsACommitThatTheOwnerHasPacked) {
  ada.create("site");
  for (const std::string work : {"git commit -qm Agent", "git commit -qm Agent; git gc -q",
                                 "git gc -q", "git branch -m main trunk"}) {
    SCOPED_TRACE(work);
    const Agent copy = fork("copy");
    copy.sh("echo a >a.js; git add a.js").check();
    command({"stop", "copy"}).check();
    owner("git commit -q --allow-empty -m Owner; git gc -q").check();
    const std::string tip = owner("git rev-parse main").text();
    copy.sh(work).check();
    EXPECT_THAT(command({"apply", "copy"}), ExitsWith(1));
    EXPECT_EQ(owner("git rev-parse main").text(), tip);
    command({"destroy", "copy", "--force"}).check();
    owner("rm -f a.js").check();
  }

  owner("git branch old; git gc -q").check();
  fork("copy").sh("git commit -q --allow-empty -m Agent").check();
  owner("git branch -qD old").check();
  EXPECT_THAT(command({"apply", "copy"}), Succeeds());
  EXPECT_THAT(owner("git log -1 --format=%s"), PrintsExactly("Agent\n"));
}

}  // namespace
}  // namespace agentuser::lab
