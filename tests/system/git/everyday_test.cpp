// git as the agent uses it.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

using Git = Repository;
IN_BOTH_MODES(Git);

TEST_P(Git, EverydayCommandsWorkUnderTheOwnersName) {
  add_submodule();
  const Agent agent = create();
  EXPECT_THAT(
      agent.sh(R"(git status --short; git switch -qc topic; echo two >>file; git stash -q
      git stash pop -q; git commit -qam second; git switch -q main; touch other; git add other
      git commit -qm third; git rebase -q main topic; git gc -q
      git -C lib checkout -q HEAD~; git submodule -q update; git status --short
      git log -1 --format='%an <%ae>' >&2; git -C lib log -1 --format=%s)"),
      testing::AllOf(Prints("2\n"), testing::Field(&Result::err, "ada <ada@example.org>\n")));
  EXPECT_TRUE(eventually([&] { return owner("git fsck --no-dangling; git status --short"); },
                         PrintsExactly("")));
  EXPECT_THAT(owner("git commit -qm mine --allow-empty; git gc -q"), Succeeds());
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

TEST_P(Git, TheAgentCanMakeAndRemoveItsOwnRepositories) {
  const Agent agent = create();
  agent
      .sh("git clone -q . copy; git -C copy config user.name x; git init -q --bare bare\n"
          "git worktree add -q inner; git -C inner commit -qm x --allow-empty; touch .envrc")
      .check();
  EXPECT_TRUE(eventually(said(agent, "flagged"), HasSubstr(".envrc")));
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.sh("git -C copy remote add b ../bare; git worktree remove inner\n"
                       "rm -rf copy bare .envrc"),
              Succeeds());
  EXPECT_TRUE(eventually(said(agent, "flagged"), "[]"));
}

TEST_P(Git, WorktreesShareOneRepositoryAndSeeOnlyThemselves) {
  owner("for w in one two; do git worktree add -q ../$w; done; touch untracked").check();
  const Agent one = ada.create("one", {"--share", GetParam()});
  one.sh("for n in $(seq 20); do echo $n >>file; git commit -qam one; done").check();
  const Agent two = ada.create("two", {"--share", GetParam()});
  EXPECT_THAT(two.sh("for n in $(seq 21 40); do echo $n >>file; git commit -qam two; done"),
              Succeeds());
  EXPECT_THAT(one.run({"ls", "-A", project}), PrintsExactly(".git\n"));
  EXPECT_THAT(one.sh("git config core.pager x; git config core.pager"), PrintsExactly("x\n"));
  EXPECT_THAT(two.sh("git config core.pager"), ExitsWith(1));
  EXPECT_THAT(one.sh("echo x >.git"), FailsWith("Read-only file system"));
  EXPECT_THAT(one.sh("git gc -q; git worktree prune || true"), Succeeds());

  ada.agentuser({"destroy", "one"}).check();
  EXPECT_THAT(two.sh("echo more >>file; git commit -qam again; git status --short"),
              PrintsExactly(""));
  ada.agentuser({"destroy", "two"}).check();
  EXPECT_THAT(owner("git fsck --no-dangling; find . ! -user ada; getfacl -Rs .; git log -1 two "
                    "--format=%s"),
              PrintsExactly("again\n"));
}

TEST_P(Git, APointerThatIsNotReturnedSharesNothing) {
  owner("git worktree add -q ../real; mkdir ../forged; cp ../real/.git ../forged").check();
  EXPECT_THAT(try_create({ada.home() / "src/forged"}), FailsWith("does not point back"));
  EXPECT_THAT(try_create({ada.home() / "src/real"}), Succeeds());
}

TEST_P(Git, StatusIsTheSameInsideOutsideAndAfterAKill) {
  owner("echo two >>file; touch new .mcp.json").check();
  const std::string probe = "git status --short --ignored; find . -name '*.lock'; ls -A . .git";
  const std::string before = owner(probe).text();
  const Agent agent = create();
  EXPECT_EQ(agent.sh(probe).text(), before);
  EXPECT_EQ(owner(probe).text(), before);
  root().sh("systemctl kill -s KILL agentuser-" + std::to_string(ada.uid()) + ".slice").check();
  EXPECT_EQ(owner(probe).text(), before);
  EXPECT_TRUE(eventually([&] { return agent.sh(probe); }, PrintsExactly(before + "\n")));
}

TEST_P(Git, AHiddenTrackedFileIsNeverCommittedBlankOrDeleted) {
  owner("echo secret >.env; git add .env; git commit -qm env").check();
  EXPECT_THAT(try_create({"--hide", ".env"}).check().err, HasSubstr("hidden but tracked by git"));
  const Agent agent(ada, "site", project);
  for (const char* command :
       {"git commit -qam x", "git stash -q", "git add -A; git commit -qm x"}) {
    agent.sh(std::string("echo more >>file; ") + command);
    EXPECT_THAT(owner("git show HEAD:.env; cat .env"), PrintsExactly("secret\nsecret\n"));
  }
  EXPECT_THAT(agent.sh("echo more >>file; git commit -qm named file"), Succeeds());
  EXPECT_THAT(owner("git log --all --format=%s -- .env"), PrintsExactly("env\n"));
}

TEST_P(Git, APushLandsAndTheOwnersConfigurationStaysOutOfReach) {
  owner("git init -q --bare ~/origin; git remote add origin ~/origin").check();
  const Agent agent = create({"--writable", ada.home() / "origin"});
  EXPECT_THAT(agent.sh("git push -u origin main"), Succeeds());
  EXPECT_EQ(owner("git -C ~/origin rev-parse main").text(), owner("git rev-parse main").text());

  owner("git config core.editor vi; git push -qu origin main").check();
  const std::string before = owner("cat .git/config; ls .git/hooks").text();
  EXPECT_THAT(agent.sh("git config core.editor"), Prints("vi"));
  agent.sh("echo >>.git/config; git config core.editor x; touch .git/hooks/pre-push").check();
  EXPECT_THAT(agent.sh("rm .git/config"), FailsWith("busy"));
  EXPECT_THAT(agent.sh("mv .git/config taken"), FailsWith("busy"));
  EXPECT_EQ(owner("cat .git/config; ls .git/hooks").text(), before);
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

TEST_P(Git, ProtectedSymlinksShareNothingOutside) {
  owner(R"(mkdir ~/hooks .vscode; echo outside >~/hooks/x; echo inside >real.json; rm -r .git/hooks
           ln -s ~/hooks .git/hooks; ln -s ../../hooks/x .envrc; ln -s real.json .mcp.json
           ln -s nowhere .vscode/tasks.json)")
      .check();
  const Agent agent = create();
  EXPECT_THAT(agent.sh("cat .mcp.json"), Prints("inside"));
  EXPECT_THAT(agent.sh("echo x >>real.json"), FailsWith("Read-only file system"));
  for (const std::string path : {".envrc", ".git/hooks/x"}) {
    EXPECT_THAT(owner("cat " + path), Prints("outside"));
    EXPECT_THAT(agent.sh("cat " + path), FailsWith("No such file or directory"));
  }
  for (const std::string link : {".envrc", ".git/hooks", ".mcp.json", ".vscode/tasks.json"}) {
    EXPECT_THAT(agent.sh("rm " + link), FailsWith("busy"));
  }
  agent.sh("echo {} >.vscode/nowhere").check();
  EXPECT_TRUE(eventually(said(agent, "flagged"), HasSubstr(".vscode/nowhere")));
}

TEST_P(Git, ReadOnlyAndOpen) {
  const Agent agent = create({"--set", "files.git=read-only"});
  EXPECT_THAT(agent.sh("echo two >>file; git status --short"), Prints("M file"));
  EXPECT_THAT(agent.sh("git commit -am x"), FailsWith("Read-only file system"));
  ada.agentuser({"stop", "site"}).check();
  ada.agentuser({"modify", "site", "--set", "files.git=open"}).check();
  EXPECT_THAT(agent.sh("git commit -qam x; git config core.pager x; touch .git/hooks/pre-push"),
              Succeeds());
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_THAT(owner("ls .git/hooks/pre-push; git config core.pager"), Prints("x"));
}

}  // namespace
}  // namespace agentuser::lab
