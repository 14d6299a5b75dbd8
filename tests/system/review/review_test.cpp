// `--share review`: the project changes only through `apply`.
#include <random>

#include "support/crashes.h"
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr char kListTree[] =
    "find . -mindepth 1 -printf '%p %y %m %l\\n' | LC_ALL=C sort; find . -type f -exec md5sum {} + "
    "| LC_ALL=C sort";

class Review : public testing::Test {
 protected:
  Review() {
    ada.sh("mkdir -p site/src/deep; cd site; echo one > a; echo two > b; echo x > src/x; echo y > "
           "src/deep/y")
        .check();
  }

  Result outside(const std::string& script) const { return ada.sh(script, {.cwd = "site"}); }
  Result command(const std::string& verb, const Arguments& more = {}) const {
    return ada.agentuser(concat({verb, "site"}, more), {.cwd = "site"});
  }
  Agent create(const Arguments& flags = {}) const {
    return ada.create_in(ada.home() / "site", "site", concat({"--share", "review"}, flags));
  }
  void interrupt_apply(const std::string& failpoint, const Arguments& paths = {}) const {
    const OwnersFailpoints failpoints;
    OwnersFailpoints::arm(ada, failpoint);
    EXPECT_THAT(command("apply", paths), ExitsWith(128 + SIGKILL));
  }
  void make_repository() const {
    outside("git init -q -b main; git add .; git commit -qm first").check();
  }

  Person ada{"ada"};
};

TEST_F(Review, DeletingEverythingLeavesTheOwnersTreeAsItWas) {
  make_repository();
  const std::string look =
      std::string(kListTree) + "; find . -printf '%p %u %T@ %C@\\n'; getfacl -Rs .";
  const std::string before = outside(look).text();
  const Agent agent = create();
  EXPECT_THAT(agent.sh("find . -mindepth 1 -delete; ls -A"), PrintsExactly(""));
  EXPECT_EQ(outside(look).text(), before);
  EXPECT_THAT(command("diff"), PrintsThat(AllOf(HasSubstr("-one"), HasSubstr("src/deep/y"))));

  EXPECT_THAT(command("destroy"), FailsWith("neither applied nor discarded"));
  EXPECT_THAT(command("modify", {"--share", "acl"}), FailsWith("neither applied nor discarded"));
  EXPECT_THAT(command("discard"), Succeeds());
  EXPECT_THAT(agent.sh("cat a; git log --format=%s"), PrintsExactly("one\nfirst\n"));
  agent.sh("echo more > c").check();
  EXPECT_THAT(command("destroy", {"--force"}), Succeeds());
  EXPECT_EQ(outside(look).text(), before);
}

std::string random_path(std::mt19937& random) {
  const std::vector<std::string> names{"a", "b", "src", "deep", "odd name\n"};
  std::string path = names[random() % names.size()];
  for (auto depth = random() % 3; depth > 0; --depth) path += "/" + names[random() % names.size()];
  return path;
}

/// Many of the steps fail, as a step on a random path will. Links lead nowhere, so none is written
/// through.
std::string random_edits(std::mt19937& random) {
  std::string script = "set +e; exec 2>/dev/null\n";
  for (int step = 0; step < 40; ++step) {
    const std::string path = quote({random_path(random)});
    const std::string text = std::to_string(random());
    const std::vector<std::string> steps{
        "echo " + text + " >> " + path,
        "printf '\\0" + text + "' > " + path,
        "mkdir -p " + path,
        "mkdir -p " + path,
        "rm -rf " + path,
        "rm -rf " + path + "; mkdir " + path,
        "rm -rf " + path + "; echo " + text + " > " + path,
        "ln -sfT /nowhere/" + text + " " + path,
        "mv -T " + path + " " + quote({random_path(random)}),
        "chmod " + std::vector<std::string>{"755", "700", "555", "750"}[random() % 4] + " " + path,
        "touch -h " + path};
    script += steps[random() % steps.size()] + "\n";
  }
  return script;
}

TEST_F(Review, ApplyGivesExactlyTheTreeThatTheAgentSaw) {
  const Agent agent = create({"--network", "none"});
  std::mt19937 random(6);
  int changed = 0;
  for (int round = 0; round < 24; ++round) {
    SCOPED_TRACE("round " + std::to_string(round));
    const std::string before = outside(kListTree).text();
    std::string seen = agent.sh(random_edits(random) + kListTree).text();
    ASSERT_EQ(outside(kListTree).text(), before);
    const std::string part = random_path(random);
    if (round % 3 == 1) {
      // Applying a part changes nothing that the agent sees.
      command("apply", {"--", part});
      ASSERT_EQ(agent.sh(kListTree).text(), seen);
    } else if (round % 3 == 2 && command("discard", {"--", part}).ok()) {
      const std::string list_part =
          "find " + quote({part}) +
          " -printf '%p %y %m %l %s\\n' 2>/dev/null | grep -v ' d ' | sort || true";
      ASSERT_EQ(agent.sh(list_part).text(), outside(list_part).text());
      seen = agent.sh(kListTree).text();
    }
    ASSERT_THAT(command("apply"), Succeeds());
    ASSERT_EQ(outside(kListTree).text(), seen);
    ASSERT_THAT(root().sh("ls -A /var/lib/agentuser/agents/site/review/upper"), PrintsExactly(""));
    changed += seen != before ? 1 : 0;
  }
  EXPECT_GT(changed, 16);
}

TEST_F(Review, DiscardBringsBackOneFileOfADeletedOrRemadeDirectory) {
  const Agent agent = create();
  for (const std::string edit : {"rm -r src", "rm -r src; mkdir -p src/deep"}) {
    agent.sh(edit).check();
    EXPECT_THAT(command("discard", {"src/deep/y"}), Succeeds());
    EXPECT_THAT(agent.sh("find src -type f"), PrintsExactly("src/deep/y\n"));
    command("discard").check();
  }
}

TEST_F(Review, NoSymlinkLeadsOutOfTheProject) {
  ada.write("private/x", "the owner's secret\n");
  const std::string target = ada.home() / "private";
  outside("ln -s " + target + " link").check();
  const Agent agent = create();
  // A directory becomes a link, a link becomes a directory, and a file becomes a link.
  agent
      .sh("rm -r src link a; ln -s " + target + " src; mkdir link; echo agent > link/x; ln -s " +
          target + "/x a")
      .check();
  EXPECT_THAT(command("diff"), PrintsThat(AllOf(HasSubstr("+agent"), Not(HasSubstr("secret")))));
  EXPECT_THAT(command("apply"), Succeeds());
  agent.sh("rm a; echo agent > a").check();
  EXPECT_THAT(command("apply"), Succeeds());
  EXPECT_THAT(outside("cat a link/x; readlink src"),
              PrintsExactly("agent\nagent\n" + target + "\n"));
  EXPECT_THAT(ada.sh("ls -A private; cat private/x"), PrintsExactly("x\nthe owner's secret\n"));
}

TEST_F(Review, WhatTheOwnerChangedMeanwhileIsAConflict) {
  const Agent agent = create();
  agent.sh("echo agent > a; echo agent > b; echo agent > new; rm -r src").check();
  outside("echo owner > a; echo owner > new; echo owner > src/deep/y").check();
  // Saving by rename, after a restart, must not make the agent's copy look newer than the owner's
  // edit.
  command("stop").check();
  agent.sh("echo again > t; mv t a").check();
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(command("apply"), FailsWith("conflict"));
    EXPECT_THAT(outside("cat a b new; find src -type f"),
                PrintsExactly("owner\nagent\nowner\nsrc/deep/y\n"));
  }
  EXPECT_THAT(agent.sh("cat a"), PrintsExactly("again\n"));

  // An edit that the agent started from is no conflict.
  command("stop").check();
  outside("echo owner >> b").check();
  agent.sh("echo more >> b").check();
  EXPECT_THAT(command("apply", {"b"}), Succeeds());
  EXPECT_THAT(outside("cat b"), PrintsExactly("agent\nowner\nmore\n"));
}

TEST_F(Review, CommitsComeAcrossButNothingThatWouldRun) {
  make_repository();
  ada.write("site/.env", "TOKEN=1", 0600);
  const Agent agent = create({"--set", "files.protect=[\"b\"]"});
  EXPECT_THAT(agent.sh("cat .env"), FailsWith("Permission denied"));
  agent
      .sh(R"(echo agent > a; git commit -qam second; git gc -q; echo agent > b
              install -m 755 <(echo 'touch ~/ran') .git/hooks/post-commit
              git config core.fsmonitor 'touch ~/ran'; echo /tmp > .git/objects/info/alternates; echo /tmp > .git/commondir
              mkdir .vscode; echo {} > .vscode/tasks.json; echo 'touch ~/ran' > .envrc
              mkdir -p sub/.git; echo '[core]' > sub/.git/config; mkdir other; echo 'gitdir: ../x' > other/.git)")
      .check();
  // As an editor does all the time.
  outside("touch src/x; git status -s >/dev/null").check();
  EXPECT_THAT(command("apply"), Succeeds());
  EXPECT_THAT(outside("git log --format=%s; git status -s -uno; git fsck; cat b"),
              PrintsExactly("second\nfirst\ntwo\n"));
  for (const char* path :
       {".git/hooks/post-commit", ".git/objects/info/alternates", ".git/commondir",
        ".vscode/tasks.json", ".envrc", "sub/.git/config", "other/.git", "../ran"}) {
    EXPECT_FALSE(fs::exists(agent.project() / path)) << path;
  }
  EXPECT_THAT(outside("git config core.fsmonitor"), ExitsWith(1));
}

TEST_F(Review, ABareRepositoryComesAcrossOnlyWhenGitIsOpen) {
  const Agent agent = create();
  agent.sh("git init -q --bare docs; git config -f docs/config alias.st '!echo ran'; touch config")
      .check();
  EXPECT_THAT(command("apply").err, HasSubstr("protected  docs/config"));
  EXPECT_THAT(outside("test -e config; git -C docs st"), FailsWith("not a git command"));
  ada.agentuser({"modify", "site", "--set", "files.git=open"}).check();
  EXPECT_THAT(command("apply"), Succeeds());
  EXPECT_THAT(outside("git -C docs st"), Prints("ran"));
}

TEST_F(Review, TheOwnersOwnCommitIsNeverLost) {
  make_repository();
  const Agent agent = create();
  agent.sh("echo agent >a; git commit -qam theirs; git gc -q --prune=now; echo later >c").check();
  outside("echo owner > b; git commit -qam mine").check();
  const Result refused = command("apply");
  ASSERT_THAT(refused, FailsWith("git merge"));
  EXPECT_THAT(outside("git log --format=%s; git status -s"), PrintsExactly("mine\nfirst\n"));
  EXPECT_THAT(outside(refused.err.substr(refused.err.find("git merge"))), Succeeds());
  EXPECT_THAT(outside("cat a b c; git status -s"), PrintsExactly("agent\nowner\nlater\n?? c\n"));
}

TEST_F(Review, AnInterruptedApplyCanBeRepeated) {
  outside("mkdir many; for n in {1..300}; do echo old > many/$n; done").check();
  const Agent agent = create();
  const std::string seen =
      agent
          .sh(std::string("for n in {1..1500}; do echo $n > many/$n; done; rm -r src; ") +
              kListTree)
          .text();
  auto first = ada.start({"agentuser", "apply", "site"});
  while (first.running() && fs::exists(agent.project() / "src")) {
  }
  first.kill();
  EXPECT_THAT(first.wait(), ExitsWith(128 + SIGKILL));
  EXPECT_NE(outside(kListTree).text(), seen);
  EXPECT_THAT(command("apply"), Succeeds());
  EXPECT_EQ(outside(kListTree).text(), seen);
}

TEST_F(Review, AnInterruptedApplyLeavesNoFalseConflict) {
  const Agent agent = create();
  // The owner repeats it, and edits what it wrote.
  agent.sh("echo first >a; rm b").check();
  interrupt_apply("apply-written");
  EXPECT_THAT(command("apply"), Prints("Nothing to apply."));
  outside("echo owner >>a; echo back >b").check();
  EXPECT_THAT(agent.sh("cat a b"), PrintsExactly("first\nowner\nback\n"));

  // The owner does not, and the agent works on. What was not chosen still waits.
  agent.sh("echo second >a; echo waits >src/x").check();
  interrupt_apply("apply-written", {"a"});
  agent.sh("echo third >>a").check();
  EXPECT_THAT(outside("cat a src/x"), PrintsExactly("second\nx\n"));
  EXPECT_THAT(command("apply"), Succeeds());
  EXPECT_THAT(outside("cat a src/x"), PrintsExactly("second\nthird\nwaits\n"));
}

TEST_F(Review, AnApplyThatDiesAmongTheAgentsCopiesInventsNoChange) {
  const Agent agent = create();
  // A directory that is made anew shows nothing of the owner's.
  const std::string seen =
      agent
          .sh(std::string("cp -r src /tmp; rm -r src; cp -r /tmp/src .; touch src/z; ") + kListTree)
          .text();
  interrupt_apply("copy-dropped");
  EXPECT_THAT(command("apply"), Prints("Nothing to apply."));
  EXPECT_EQ(outside(kListTree).text(), seen);
  EXPECT_EQ(agent.sh(kListTree).text(), seen);
}

TEST_F(Review, AnInterruptedApplyIsNotEndedInAnotherDirectory) {
  create().sh("echo new >a; rm b").check();
  interrupt_apply("apply-written", {"a"});
  ada.sh("mv site aside; mkdir site").check();
  EXPECT_THAT(command("discard", {"a"}), FailsWith("aside"));
  ada.sh("rmdir site; mv aside site").check();
  EXPECT_THAT(command("apply"), Prints("Applied 1 change."));
  EXPECT_THAT(outside("cat a; ls"), PrintsExactly("new\na\nsrc\n"));
}

TEST_F(Review, ChangesAreNeitherAppliedNorDroppedBesideAnotherDirectory) {
  create().sh("echo new >a; rm b").check();
  ada.sh("mv site aside; mkdir site").check();
  EXPECT_THAT(command("apply"), FailsWith("was moved to"));
  EXPECT_THAT(command("discard", {"a"}), FailsWith("was moved to"));
  ASSERT_THAT(ada.sh("rmdir site; mv aside site"), Succeeds());
  EXPECT_THAT(command("apply"), Prints("Applied 2 changes."));
  EXPECT_THAT(outside("cat a; ls"), PrintsExactly("new\na\nsrc\n"));
}

TEST_F(Review, AnEmptyMountPointIsNotTakenForAFreshClone) {
  const std::string site = ada.home() / "site";
  const std::string mount = "mount --bind /srv/disk " + site;
  // On the same filesystem the project would be found. Mapping a tmpfs needs Linux 6.3.
  const Change disk("mkdir /srv/disk; mount -t tmpfs disk /srv/disk; cp -a " + site +
                        "/. /srv/disk; rm -r " + site + "/*; " + mount,
                    "umount -l " + site + " /srv/disk; rmdir /srv/disk");
  const Agent agent = create();
  agent.sh("rm a b").check();
  command("stop").check();
  root().run({"umount", site}).check();
  const auto refused = FailsWith("nothing is mounted at " + site);
  EXPECT_THAT(agent.run({"true"}), refused);
  for (const char* verb : {"diff", "apply", "destroy"}) EXPECT_THAT(command(verb), refused);
  EXPECT_THAT(command("discard", {"a"}), refused);
  root().sh(mount).check();
  EXPECT_THAT(command("apply"), Prints("Applied 2 changes."));
  EXPECT_THAT(outside("ls"), PrintsExactly("src\n"));
}

TEST_F(Review, ApplyUsesACopyOfAProjectThatIsGone) {
  create().sh("echo new >c").check();
  ada.sh("cp -a site copy; rm -r site; mv copy site").check();
  EXPECT_THAT(command("apply"), Prints("Applied 1 change."));
  EXPECT_THAT(outside("cat c"), PrintsExactly("new\n"));
}

TEST_F(Review, AnApplyIsEndedWithoutAFurtherTree) {
  create({"--writable", ada.mkdir("data")}).sh("echo new >a; rm b").check();
  interrupt_apply("apply-written", {"a"});
  ada.sh("rmdir data").check();
  EXPECT_THAT(command("apply"), Prints("Applied 1 change."));
}

TEST_F(Review, EndingAnInterruptedApplyKeepsTheAgentOnItsCommit) {
  make_repository();
  const Agent agent = create();
  agent.sh("echo agent | tee a b").check();
  interrupt_apply("apply-written", {"a"});
  outside("echo owner >b; git commit -qm second b").check();
  // On top of the owner's commit, the agent's version of b would take it back.
  EXPECT_THAT(agent.sh("git log --format=%s"), PrintsExactly("first\n"));
}

TEST_F(Review, ChangesOutliveExpiryAndAnAgentForOneCommand) {
  const Agent agent = create({"--expires", "1d"});
  agent.sh("echo kept > a").check();
  root()
      .sh("cd /var/lib/agentuser/agents/site; jq '.created -= 2e11' record.json > new; mv new "
          "record.json; "
          "systemctl restart agentuserd")
      .check();
  EXPECT_THAT(agent.run({"true"}), FailsWith("expired"));
  EXPECT_TRUE(eventually([] { return root().sh("journalctl -u agentuserd -n 20"); },
                         Prints("site has changes")));
  EXPECT_THAT(command("apply"), Succeeds());
  EXPECT_THAT(outside("cat a"), PrintsExactly("kept\n"));
  command("destroy");

  outside("agentuser run --rm --share review -- sh -c 'echo once > b'");
  EXPECT_TRUE(
      eventually([] { return root().sh("jq .lease /var/lib/agentuser/agents/site/record.json"); },
                 Prints("null")));
  EXPECT_THAT(command("diff"), Prints("+once"));
}

TEST_F(Review, ChangesOutliveADestroyAfterAnUnfinishedModify) {
  const Agent agent = create();
  agent.sh("echo kept > a").check();
  command("stop").check();
  // With more files to hide than an agent may have, the modify can be neither finished nor undone.
  outside("mkdir keys; umask 077; touch keys/{0..1000}.key").check();
  ASSERT_THAT(command("modify", {"--hide", "b"}), FailsWith("more than 1,000 files"));
  ASSERT_THAT(agent.run({"true"}), FailsWith("has not finished"));

  EXPECT_THAT(command("destroy"), FailsWith("neither applied nor discarded"));
  EXPECT_THAT(command("apply"), Succeeds());
  EXPECT_THAT(outside("cat a"), PrintsExactly("kept\n"));
  EXPECT_THAT(command("destroy"), Succeeds());
}

TEST_F(Review, ChangesOutliveDoctorsRepairOfTheAccount) {
  const Agent agent = create();
  agent.sh("echo kept > a").check();
  command("stop").check();
  root().run({"userdel", agent.user()}).check();
  // The doctor passes over an agent that the daemon is working on at that moment.
  EXPECT_TRUE(eventually(
      [] {
        return root().agentuser({"doctor", "--fix"}).out;
      },
      HasSubstr("removed by hand")));
  EXPECT_THAT(command("diff"), Prints("+kept"));
  EXPECT_THAT(agent.sh("cat a"), PrintsExactly("kept\n"));
}

TEST_F(Review, RootAppliesAsTheOwnerAndOthersCannotLook) {
  const Agent agent = create();
  const Person bob("bob");
  agent.sh("echo agent > new").check();
  EXPECT_THAT(bob.agentuser({"diff", "site"}), FailsWith("administrator"));
  EXPECT_THAT(root().agentuser({"apply", "site"}), Succeeds());
  EXPECT_THAT(outside("stat -c %U:%G new"), PrintsExactly("ada:ada\n"));
}

TEST(ReviewAmongOthers, HoldsWhatOnlyAnotherUserCouldChange) {
  const Person ada("ada");
  const fs::path project = ada.mkdir("src/site");
  root()
      .sh("install -m 600 /etc/hostname roots; mkdir theirs; install -o ada -g ada /dev/null "
          "theirs/adas",
          {.cwd = project})
      .check();
  const Agent agent = ada.create("site", {"--share", "review"});
  agent.sh("mv roots renamed; echo x | tee theirs/adas plain").check();
  EXPECT_THAT(ada.agentuser({"apply", "site"}),
              testing::AllOf(FailsWith("roots"), FailsWith("theirs/adas")));
  EXPECT_THAT(ada.sh("ls; cat plain theirs/adas", {.cwd = project}),
              PrintsExactly("plain\nroots\ntheirs\nx\n"));
}

}  // namespace
}  // namespace agentuser::lab
