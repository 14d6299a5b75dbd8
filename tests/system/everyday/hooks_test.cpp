// The real git-lfs, husky and pre-commit, which install hooks.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

class OwnHooks : public Repository {
 protected:
  /// The settings of the owner's git, and every hook that it would run.
  [[nodiscard]] std::string owners_hooks() const {
    return owner(R"(git config --local -l; cd $(git rev-parse --git-path hooks)
                    find . -type f -print0 | sort -z | xargs -0 sha256sum)")
        .text();
  }

  void add_husky_project() {
    ada.install_node({"husky"});
    ada.write(project / "package.json", "{}\n");
    ada.write(project / ".husky/pre-commit",
              "if grep -q TODO file; then echo unfinished work; exit 1; fi\n");
    owner("git add .; git commit -qm husky").check();
  }

  /// The hook works in the login that installs it, and in a later sandbox.
  void expect_hook_works(const Agent& agent, const std::string& install) const {
    EXPECT_THAT(agent.sh(install + "; " + kBadCommit), FailsWith("unfinished work"));
    ada.agentuser({"stop", "site"}).check();
    EXPECT_THAT(agent.sh(kBadCommit), FailsWith("unfinished work"));
    EXPECT_THAT(agent.sh("echo done >file; git commit -qam done"), Succeeds());
    EXPECT_EQ(said(agent, "flagged")(), "[]");
  }

  static constexpr auto kBadCommit = "echo TODO >>file; git commit -qam unchecked";
};
IN_BOTH_MODES(OwnHooks);

TEST_P(OwnHooks, AnLfsPushUploadsTheObject) {
  owner(R"(git lfs install --skip-repo; git init -q --bare ~/origin
           git remote add origin file://$HOME/origin)")
      .check();
  const std::string before = owners_hooks();
  const Agent agent = create({"--writable", ada.home() / "origin"});
  ASSERT_THAT(agent.sh(R"(git lfs track '*.bin'; echo large >data.bin; git add .
                          git commit -qm data; git push -q origin main)"),
              Succeeds());
  EXPECT_EQ(owners_hooks(), before);
  EXPECT_THAT(owner("git -C ~/origin show main:data.bin"), Prints("oid sha256:"));
  EXPECT_THAT(owner("git clone -q file://$HOME/origin ~/copy; cat ~/copy/data.bin"),
              PrintsExactly("large\n"));
}

TEST_P(OwnHooks, HuskyChecksOnlyTheAgentsCommits) {
  add_husky_project();
  const std::string before = owners_hooks();
  expect_hook_works(create(), "husky");
  EXPECT_EQ(owners_hooks(), before);
  EXPECT_THAT(owner(kBadCommit), Succeeds());
}

TEST_P(OwnHooks, HuskyInstallsAgainOverTheOwnersInstallation) {
  add_husky_project();
  owner("husky; echo '# The owner added this line.' >>.husky/_/h").check();
  const std::string before = owners_hooks();
  const Agent agent = create();
  // When husky cannot install, it prints the cause and still exits with 0.
  EXPECT_THAT(agent.sh("husky 2>&1"), PrintsExactly(""));
  expect_hook_works(agent, "husky");
  EXPECT_EQ(owners_hooks(), before);
  EXPECT_THAT(owner(kBadCommit), FailsWith("unfinished work"));
}

TEST_P(OwnHooks, PreCommitChecksOnlyTheAgentsCommits) {
  ada.write(project / ".pre-commit-config.yaml", R"(repos:
- repo: local
  hooks:
  - {id: todo, name: unfinished work, language: pygrep, entry: TODO, files: ^file$}
)");
  owner("git add .; git commit -qm pre-commit").check();
  const std::string before = owners_hooks();
  expect_hook_works(create(), "pre-commit install");
  EXPECT_EQ(owners_hooks(), before);
  EXPECT_THAT(owner(kBadCommit), Succeeds());
}

TEST_P(OwnHooks, StartAsTheOwnersAndFollowTheirChanges) {
  const auto write_hook = [&](const std::string& word) {
    ada.write(project / ".git/hooks/pre-commit", "#!/bin/sh\necho " + word + "\n", 0755);
  };
  const std::string commit = "git commit -qm x --allow-empty 2>&1";
  write_hook("old");
  const Agent agent = create();
  ASSERT_THAT(agent.sh(R"(printf '#!/bin/sh\necho own\n' >.git/hooks/post-commit
                          chmod +x .git/hooks/post-commit; )" +
                       commit),
              PrintsExactly("old\nown\n"));
  write_hook("new");
  EXPECT_THAT(agent.sh(commit), PrintsExactly("new\nown\n"));
  EXPECT_THAT(owner(commit), PrintsExactly("new\n"));
}

}  // namespace
}  // namespace agentuser::lab
