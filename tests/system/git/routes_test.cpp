// Each way in which a file in the tree can make the owner's git run a program. Every test ends with
// the owner taking the same route, which shows that it is real and that their own files stay.
#include <fcntl.h>
#include <poll.h>
#include <sys/fanotify.h>
#include <unistd.h>

#include <system_error>

#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

/// Holds up whoever opens a directory to list it, for as long as this object lives.
class HeldDirectory {
 public:
  explicit HeldDirectory(const fs::path& path)
      : fanotify_(::fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC, O_RDONLY)) {
    if (fanotify_ < 0 || ::fanotify_mark(fanotify_, FAN_MARK_ADD, FAN_OPEN_PERM | FAN_ONDIR,
                                         AT_FDCWD, path.c_str()) < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot hold " + path.string());
    }
  }
  HeldDirectory(const HeldDirectory&) = delete;
  HeldDirectory& operator=(const HeldDirectory&) = delete;
  ~HeldDirectory() { ::close(fanotify_); }

  [[nodiscard]] bool has_a_visitor() const {
    pollfd events{fanotify_, POLLIN, 0};
    return ::poll(&events, 1, 0) == 1;
  }

 private:
  int fanotify_;
};

class Route : public Repository {
 protected:
  /// "./program" leaves a mark in the home of whoever runs it.
  Route() { ada.write(project / "program", "#!/bin/sh\ntouch ~/ran\n", 0755); }

  [[nodiscard]] bool runs_program(const std::string& command) const {
    owner("rm -f ~/ran; " + command);
    return fs::exists(ada.home() / "ran");
  }

  Result by_owner(const std::string& script) const { return owner(kPrelude + script); }
  static Result by(const Agent& agent, const std::string& script) {
    return agent.sh(kPrelude + script);
  }

  void expect_owners_works(const Agent& agent, const std::string& plant,
                           const std::string& trigger) const {
    by_owner(plant).check();
    // The keeper takes events in order, so once this is reported the owner's files were judged.
    agent.sh("touch .envrc").check();
    EXPECT_TRUE(eventually(said(agent, "flagged"), HasSubstr(".envrc")));
    EXPECT_TRUE(runs_program(trigger));
    EXPECT_THAT(said(agent, "flagged")(), testing::Not(HasSubstr("may be the agent's")));
  }

  void expect_blocked(const std::string& plant, const std::string& trigger) const {
    const Agent agent = create();
    EXPECT_THAT(by(agent, plant),
                testing::AnyOf(FailsWith("Read-only file system"), FailsWith("busy")));
    EXPECT_FALSE(runs_program(trigger));
    expect_owners_works(agent, plant, trigger);
  }

  /// The agent's own git takes the route, and the owner's does not.
  void expect_private(const std::string& plant, const std::string& trigger) const {
    const Agent agent = create();
    EXPECT_THAT(by(agent, plant + "\n" + trigger + "\ntest -e ~/ran"), Succeeds());
    EXPECT_FALSE(runs_program(trigger));
    ada.agentuser({"sync", "site"}).check();
    EXPECT_FALSE(runs_program(trigger));
    EXPECT_EQ(said(agent, "flagged")(), "[]");
    expect_owners_works(agent, plant, trigger);
  }

  /// `undo` clears the way for the owner to plant the same.
  void expect_moved_aside(const std::string& plant, const std::string& file,
                          const std::string& trigger, const std::string& undo = "") const {
    const Agent agent = create();
    by(agent, plant).check();
    ASSERT_NO_FATAL_FAILURE(expect_is_aside(agent, file, trigger));
    expect_owners_works(agent, undo + "\n" + plant, trigger);
  }

  void expect_is_aside(const Agent& agent, const std::string& file,
                       const std::string& trigger) const {
    ASSERT_TRUE(eventually(said(agent, "flagged"), HasSubstr(file + ".agentuser-aside")));
    EXPECT_TRUE(fs::exists(fs::symlink_status(project / (file + ".agentuser-aside"))));
    // git distrusts a repository that is another user's, which must not be what stops it here.
    ada.agentuser({"sync", "site"}).check();
    EXPECT_FALSE(runs_program(trigger));
  }

  static constexpr auto kCommit = "git commit --allow-empty -m x";
  static constexpr auto kPrelude =
      "P=$PWD/program; monitor() { git config -f \"$1\" core.fsmonitor \"$P\"; }\n";
};
IN_BOTH_MODES(Route);

TEST_P(Route, Hook) { expect_private("cp program .git/hooks/pre-commit", kCommit); }

TEST_P(Route, Configuration) { expect_private("monitor .git/config", "git status"); }

TEST_P(Route, ReplacingTheGitDirectory) {
  expect_blocked("mv .git old; cp -r old .git; rm -r old; monitor .git/config", "git status");
}

TEST_P(Route, HooksDirectoryThatWasMissing) {
  owner("rm -r .git/hooks").check();
  // It arrives whole, because a moment after a mkdir the agent would be writing in its private
  // copy.
  expect_moved_aside("mkdir made; cp program made/pre-commit; mv made .git/hooks",
                     ".git/hooks/pre-commit", kCommit, "rm -r .git/hooks");
}

TEST_P(Route, CommonDirectory) {
  expect_moved_aside(
      "mkdir -p other; cp -r .git/{objects,refs} other; cat .git/config >other/config\n"
      "monitor other/config; echo ../other >.git/commondir",
      ".git/commondir", "git status", "rm -rf other");
}

TEST_P(Route, AnOwnersFileRewrittenAndRenamed) {
  owner("git config extensions.worktreeConfig true").check();
  expect_moved_aside("printf '[core]\\nfsmonitor=%s\\n' $P >file; mv file .git/config.worktree",
                     ".git/config.worktree", "git status");
}

TEST_P(Route, SubmoduleConfiguration) {
  add_submodule();
  expect_private("monitor .git/modules/lib/config", "git status");
}

TEST_P(Route, SubmoduleHook) {
  add_submodule();
  expect_private("cp program .git/modules/lib/hooks/pre-commit", "cd lib; " + std::string(kCommit));
}

TEST_P(Route, SubmodulePointer) {
  add_submodule();
  expect_blocked(
      "echo gitdir: ../other/.git >lib/.git; git clone -q .git/modules/lib other\n"
      "monitor other/.git/config",
      "git status");
}

TEST_P(Route, WorktreeConfiguration) {
  owner("git config extensions.worktreeConfig true; git worktree add -q inner").check();
  expect_moved_aside("monitor .git/worktrees/inner/config.worktree",
                     ".git/worktrees/inner/config.worktree", "git -C inner status");
}

TEST_P(Route, WorktreeOutsideTheProject) {
  owner("git config extensions.worktreeConfig true; git worktree add -q ../outer").check();
  const Agent agent = create();
  const std::string plant = "touch .git/worktrees/outer/config.worktree; monitor $_";
  EXPECT_THAT(by(agent, plant), FailsWith("Read-only file system"));
  expect_owners_works(agent, plant, "git -C ../outer status");
}

TEST_P(Route, PointerToARepositoryElsewhere) {
  owner("git init -q ~/other; git -C ~/other config core.fsmonitor $PWD/program").check();
  expect_moved_aside("mkdir -p sub; echo gitdir: " + ada.home().string() + "/other/.git >sub/.git",
                     "sub/.git", "git -C sub status");
}

TEST_P(Route, NestedRepositoryInTheIndex) {
  expect_moved_aside(
      "git init -q inner; git -C inner commit -qm x --allow-empty\n"
      "git add inner 2>/dev/null; monitor inner/.git/config",
      "inner/.git/config", "git status");
}

TEST_P(Route, NestedRepositoryMovedInLocked) {
  expect_moved_aside(
      "git init -q ~/made; cp program ~/made/.git/hooks/pre-commit; cp -r ~/made .\n"
      "chmod 1555 made/.git/hooks",
      "made/.git/hooks/pre-commit", "cd made; " + std::string(kCommit),
      "chmod -R u+w made; rm -rf made");
}

TEST_P(Route, WriteThroughAHardLinkThatIsGone) {
  const std::string open =
      "git init -q inner; ln inner/.git/config other; exec 7>>other; rm other\n";
  const std::string write = "printf '[core]\\nfsmonitor = %s\\n' $P >&7";
  const Agent agent = create();
  Process writer = agent.start(bash(kPrelude + open +
                                    "install -m 600 /dev/null .mcp.json\n"
                                    "until [ -e go ]; do sleep 0.05; done\n" +
                                    write));
  // The keeper takes events in order. Once it has reported and shared that last file, it has
  // finished with the repository, and only the write itself can make it look again.
  ASSERT_TRUE(eventually(said(agent, "flagged"), HasSubstr(".mcp.json")));
  ASSERT_TRUE(eventually([&] { return owner("test -r .mcp.json"); }, Succeeds()));
  owner("touch go").check();
  writer.wait().check();
  expect_is_aside(agent, "inner/.git/config", "git -C inner status");
  expect_owners_works(agent, "rm -rf inner; " + open + write, "git -C inner status");
}

TEST_P(Route, PointerToARepositoryTooDeepToFind) {
  const Agent agent = create();
  by(agent,
     "deep=$(printf 'a/%.0s' {1..260})git; mkdir -p $deep sub; git init -q --bare $deep\n"
     "git config -f $deep/config core.bare false; monitor $deep/config; echo gitdir: ../$deep "
     ">sub/.git")
      .check();
  ASSERT_TRUE(eventually(said(agent, "flagged"), HasSubstr("sub/.git.agentuser-aside")));
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_FALSE(runs_program("git -C sub status"));
  EXPECT_TRUE(runs_program("mv sub/.git.agentuser-aside sub/.git; git -C sub status"));
}

TEST_P(Route, BareRepository) {
  expect_moved_aside("git init -q --bare bare; git config -f bare/config alias.st \"!$P\"",
                     "bare/config", "git -C bare st");
}

TEST_P(Route, RepositoryCompletedDuringTheFirstWalk) {
  // Without HEAD this is no repository, and its configuration is an ordinary file of the owner's.
  by_owner(
      "git init -q --bare vendor/kit; rm vendor/kit/HEAD; git config -f vendor/kit/config alias.st "
      "\"!$P\"")
      .check();
  const Agent agent = create();
  {
    // The keeper's walk waits here, so it does not watch the directory below yet.
    const HeldDirectory vendor(project / "vendor");
    agent.run({"true"}).check();
    ASSERT_TRUE(eventually([&] { return vendor.has_a_visitor(); }));
    agent.sh("echo 'ref: refs/heads/main' >vendor/kit/HEAD").check();
  }
  ASSERT_NO_FATAL_FAILURE(expect_is_aside(agent, "vendor/kit/config", "git -C vendor/kit st"));
  // The keeper trusts the file that it has put there only after a turn has ended.
  agent.run({"true"}).check();
  expect_owners_works(agent, "cp vendor/kit/config{.agentuser-aside,}", "git -C vendor/kit st");
}

TEST_P(Route, RebaseTodo) {
  expect_moved_aside(
      "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD 2>/dev/null\n"
      "echo exec $P >>.git/rebase-merge/git-rebase-todo",
      ".git/rebase-merge/git-rebase-todo", "git rebase --continue", "git rebase --abort");
}

TEST_P(Route, RebaseTodoThatWasTheOwners) {
  const Agent agent = create();
  const Process login = keep_busy(agent);
  owner("GIT_SEQUENCE_EDITOR=\"sed -i '1ibreak\\nexec true'\" git rebase -qi HEAD 2>/dev/null")
      .check();
  by(agent, "echo exec $P >>.git/rebase-merge/git-rebase-todo").check();
  expect_is_aside(agent, ".git/rebase-merge/git-rebase-todo", "git rebase --continue");
}

TEST_P(Route, ExistingWorktreeConfiguration) {
  owner("git config extensions.worktreeConfig true; git config --worktree user.name x").check();
  expect_private("monitor .git/config.worktree", "git status");
}

TEST_P(Route, ConfigurationThatCannotBeReadAtFirst) {
  // A chmod through the other name raises no event in the repository.
  const Agent agent = create();
  by(agent,
     "git init -q inner; cp inner/.git/config made; monitor made; ln made other; chmod 0 made; mv "
     "made inner/.git/config\n"
     "sleep 0.2; chmod 644 other")
      .check();
  expect_is_aside(agent, "inner/.git/config", "git -C inner status");
  EXPECT_THAT(owner("git -C inner config core.repositoryformatversion"), PrintsExactly("0\n"));
  EXPECT_TRUE(runs_program("cp other inner/.git/config; git -C inner status"));
}

TEST_P(Route, HookThatOnlyLooksLikeTheOneOfGitLfs) {
  expect_moved_aside(R"(git init -q inner; cd inner; git lfs install >/dev/null
                        sed -i "s,This repo,\"; }; $P; : || { echo \"," .git/hooks/post-commit)",
                     "inner/.git/hooks/post-commit", "cd inner; " + std::string(kCommit),
                     "rm -rf inner");
  const Agent agent(ada, "site", project);
  agent.sh("git init -q plain; cd plain; git lfs install >/dev/null").check();
  EXPECT_TRUE(fs::exists(project / "plain/.git/hooks/pre-push"));
}

TEST_P(Route, RepositoryInsideAPrivateDataDirectory) {
  const Agent agent = create();
  by(agent,
     "mkdir -m 700 ~/data; touch ~/data/PG_VERSION; git init -q ~/data/inner; cp -a ~/data .")
      .check();
  // In `acl` the guard cannot see this write, and the owner's git cannot reach the file yet.
  by(agent, "monitor data/inner/.git/config").check();
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_FALSE(runs_program("git -C data/inner status"));
  EXPECT_TRUE(
      runs_program("mv data/inner/.git/config{.agentuser-aside,}; git -C data/inner status"));
}

TEST_P(Route, PrivateDataDirectoryThatLosesItsMarker) {
  const Agent agent = create();
  agent.sh("mkdir -m 700 data; touch data/PG_VERSION").check();
  by(agent, "git init -q data/inner; monitor data/inner/.git/config; rm data/PG_VERSION").check();
  expect_is_aside(agent, "data/inner/.git/config", "git -C data/inner status");
}

TEST_P(Route, HooksPathInTheTree) {
  owner("mkdir .githooks; git config core.hooksPath .githooks").check();
  expect_blocked("cp program .githooks/pre-commit", kCommit);
}

TEST_P(Route, GlobalHooksPathThatWasMissing) {
  owner("git config --global core.hooksPath tools/hooks").check();
  expect_moved_aside("mkdir -p made/hooks; cp program made/hooks/pre-commit; mv made tools",
                     "tools/hooks/pre-commit", kCommit, "rm -r tools");
}

TEST_P(Route, IncludedFile) {
  owner("touch team.conf; git config include.path ../team.conf").check();
  expect_blocked("monitor team.conf", "git status");
}

TEST_P(Route, IncludedFileThatWasMissing) {
  owner("git config include.path ../team.conf").check();
  expect_moved_aside("monitor team.conf", "team.conf", "git status");
}

TEST_P(Route, TheKeepersOwnReplacementIsNotTakenForTheOwners) {
  const Agent agent = create();
  // A write through a mapping raises no event, so the keeper's is the last that it has seen.
  const std::string overwrite = R"PY(
import mmap, os, subprocess, time
for number in range(10):
    subprocess.run(["git", "init", "-q", f"inner{number}"], check=True)
    path = f"inner{number}/.git/config"
    with open(path, "a") as config:
        config.write("[user]\nname = " + "x" * 100 + "\n[core]\npager = first\n")
        first = os.fstat(config.fileno()).st_ino
    while os.stat(path).st_ino == first:
        pass
    try:
        with open(path, "r+b") as config, mmap.mmap(config.fileno(), 0) as text:
            text[:] = b"[core]\npager = second\n".ljust(len(text))
            time.sleep(0.1)
    except OSError:
        pass
)PY";
  agent.run({"python3", "-"}, {.input = overwrite}).check();
  const std::string pagers = "for each in inner?; do git -C $each config core.pager || true; done";
  EXPECT_THAT(owner(pagers), PrintsExactly(""));
  owner("git -C inner0 config core.pager mine").check();
  agent.run({"true"}).check();
  EXPECT_THAT(owner(pagers), PrintsExactly("mine\n"));
}

TEST_P(Route, TheLastWriteBeforeDestroyIsJudged) {
  const Agent agent = create();
  by(agent, "git init -q inner; monitor inner/.git/config").check();
  EXPECT_THAT(ada.agentuser({"destroy", "site"}).check().err, HasSubstr("moved aside"));
  EXPECT_FALSE(runs_program("git -C inner status"));
}

TEST_P(Route, WhatTheOwnerAddsWhileTheSandboxIsStoppedStays) {
  const Agent agent = create();
  agent.run({"true"}).check();
  ada.agentuser({"stop", "site"}).check();
  expect_owners_works(agent, "git init -q inner; monitor inner/.git/config", "git -C inner status");
  by(agent, "git -C inner config core.pager x").check();
  EXPECT_THAT(owner("git -C inner config core.pager"), ExitsWith(1));
}

}  // namespace
}  // namespace agentuser::lab
