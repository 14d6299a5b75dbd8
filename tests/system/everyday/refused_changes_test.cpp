// git commands that would have to put other contents into a read-only file. They lose nothing.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

class RefusedChanges : public Repository {
 protected:
  RefusedChanges() {
    owner("seq 20 | tee .envrc big >/dev/null; git add .; git commit -qm base").check();
  }

  /// Everything that a command could lose.
  [[nodiscard]] std::string snapshot() const {
    return owner(
               "git status -sb; git log --oneline; git diff HEAD; git stash list; find . -name "
               ".git -prune -o -print | sort")
        .text();
  }

  void expect_taken_back(const Agent& agent, const std::string& command) const {
    const std::string before = snapshot();
    EXPECT_THAT(agent.sh(command), FailsWith("agentuser: git has to change"));
    EXPECT_EQ(snapshot(), before) << command;
  }

  /// Gives the remote "origin" a commit that changes .envrc, which the owner has not fetched.
  [[nodiscard]] Agent create_behind_a_teammate() const {
    owner(
        R"(git clone -q --bare . ~/origin; git remote add origin ~/origin; git fetch -q; git branch -qu origin/main
             git clone -q ~/origin ~/mate; cd ~/mate; echo team | tee -a .envrc new >/dev/null
             git add .; git commit -qm team; git push -q)")
        .check();
    return create({"--writable", ada.home() / "origin"});
  }
};
IN_BOTH_MODES(RefusedChanges);

TEST_P(RefusedChanges, APatchKeepsTheEditsInItsOtherFiles) {
  owner(
      R"(sed -i '20s/.*/patched/' big; git diff >~/plain; echo more >>.envrc; git diff >.git/both; git checkout -q .
           mv ~/plain .git; sed -i '1s/.*/precious/' big)")
      .check();
  const Agent agent = create();
  expect_taken_back(agent, "git apply .git/both");
  EXPECT_THAT(agent.sh("git apply .git/plain; sed -n '1p;20p' big"),
              PrintsExactly("precious\npatched\n"));
}

TEST_P(RefusedChanges, FilesThatChangedTypeComeBack) {
  owner(
      R"(mkdir linked filed real empty; echo old | tee {linked,filed,real}/x opened; git add .; git commit -qm before
           git switch -qc after; git rm -qr linked filed opened; ln -s real linked; mkdir opened; touch filed opened/x empty/x
           echo more >>big; git add .; git commit -qm after; git switch -q main; mkdir empty; echo precious >>real/x)")
      .check();
  const Agent agent = create({"--set", "files.protect=big"});
  expect_taken_back(agent,
                    "git -c checkout.workers=4 -c checkout.thresholdForParallelism=1 switch after");
  EXPECT_THAT(agent.sh("git restore -s after -- linked; readlink linked"), PrintsExactly("real\n"));
}

TEST_P(RefusedChanges, APatchThatAddsADirectoryAmongTheHooksIsNotLeftHalfDone) {
  owner(
      R"(mkdir hooks; touch hooks/.keep; git add .; git commit -qm hooks; git config core.hooksPath hooks
           mkdir hooks/lib; echo x | tee -a big hooks/lib/x; git add .; git diff HEAD >.git/patch; git reset -q --hard)")
      .check();
  const Agent agent = create();
  expect_taken_back(agent, "git apply .git/patch");
  EXPECT_THAT(agent.sh("git apply --include=big .git/patch; tail -1 big"), PrintsExactly("x\n"));
}

TEST_P(RefusedChanges, PreCommitPutsUnstagedWorkBack) {
  ada.write(project / ".pre-commit-config.yaml",
            "repos:\n- repo: local\n  hooks:\n  - {id: pass, name: pass, entry: 'true', language: "
            "system}\n");
  owner("git add .; git commit -qm hooks; pre-commit install; echo edit | tee -a .envrc file")
      .check();
  const Agent agent = create();
  EXPECT_THAT(agent.sh("touch new; git add new; git commit -qm new"), Succeeds());
  EXPECT_THAT(owner("git status --short; tail -qn1 .envrc file"),
              PrintsExactly(" M .envrc\n M file\nedit\nedit\n"));
}

TEST_P(RefusedChanges, APickIsLeftToBeDoneAgain) {
  owner(
      R"(git switch -qc topic; sed -i '20s/.*/topic/' .envrc; echo two >>file; git commit -qam topic
           git switch -q main; sed -i '1s/.*/main/' .envrc; git commit -qam main)")
      .check();
  const Agent agent = create();
  EXPECT_THAT(agent.sh("git rebase main topic"), FailsWith("agentuser: git has to change .envrc"));
  EXPECT_THAT(agent.sh("git rebase --continue"), FailsWith("agentuser: git has to change .envrc"));
  EXPECT_THAT(owner("git rebase --continue >&2; git log --format=%s -2; sed -n '1p;20p' .envrc"),
              PrintsExactly("topic\nmain\nmain\ntopic\n"));
}

TEST_P(RefusedChanges, APullWorksOnceTheOwnerHasTheCommit) {
  const Agent agent = create_behind_a_teammate();
  const Process login = keep_busy(agent);
  agent.sh("git fetch -q; git switch -qc work; git branch -qu origin/main").check();
  agent.sh("touch mine; git add mine; git commit -qm mine; echo precious >>file").check();
  expect_taken_back(agent, "git pull --rebase --autostash");
  EXPECT_FALSE(fs::exists(project / ".git/rebase-merge"));

  owner("git fetch -q origin main:main").check();
  EXPECT_THAT(agent.sh("git pull -q --rebase --autostash >&2; tail -qn1 .envrc file"),
              PrintsExactly("team\nprecious\n"));
}

TEST_P(RefusedChanges, TheOwnersSubmoduleAndWorktreeStayWhole) {
  add_submodule();
  owner(
      "touch lib/part; git -C lib add part; git -C lib commit -qm part; git commit -qam part\n"
      "git worktree add -q inner; echo inner >>.git/info/exclude")
      .check();
  const Agent agent = create();
  expect_taken_back(agent, "git rm -q lib");
  expect_taken_back(agent, "git worktree remove inner");
  EXPECT_THAT(owner("git -C inner status --short; git -C inner log -1 --format=%s"),
              PrintsExactly("part\n"));
}

TEST_P(RefusedChanges, TheAgentsWorktreeHasItsOwnSettings) {
  const Agent agent = create();
  EXPECT_THAT(agent.sh("git worktree add -q inner"), Succeeds());
  EXPECT_EQ(said(agent, "flagged")(), "[]");
  agent.sh("echo mine >>inner/.envrc").check();
  EXPECT_THAT(said(agent, "flagged")(), HasSubstr("inner/.envrc"));
  EXPECT_THAT(agent.sh("git worktree remove --force inner; ls"), PrintsExactly("big\nfile\n"));
}

TEST_P(RefusedChanges, TheOwnersSparseCheckoutReachesTheAgent) {
  owner("mkdir a b; touch a/f b/f; git add .; git commit -qm both").check();
  const Agent agent = create();
  agent.sh("git config user.name x").check();
  owner("git sparse-checkout set a").check();
  EXPECT_THAT(agent.sh("git sparse-checkout list; git sparse-checkout add b; ls b"),
              PrintsExactly("a\nf\n"));
}

}  // namespace
}  // namespace agentuser::lab
