// The [files] settings, and what may not be shared.
#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

using Files = EitherMode;
IN_BOTH_MODES(Files);

TEST_P(Files, ExposeWritableAndCopy) {
  const auto data = ada.write("data/set.csv", "1,2");
  ada.run({"chmod", "666", data}).check();
  const auto cache = ada.write("cache/entry", "old");
  ada.write(".vimrc", "set number", 0600);
  const Agent agent = create({"--expose", data.parent_path(), "--writable", cache.parent_path(),
                              "--set", R"(files.copy=["~/.vimrc"])"});
  EXPECT_THAT(agent.run({"cat", data}), Prints("1,2"));
  EXPECT_THAT(agent.run({"touch", data}), FailsWith("Read-only file system"));
  EXPECT_THAT(agent.sh("echo new | tee " + cache.string() + "{,2} >>~/.vimrc; cat ~/.vimrc"),
              Prints("set numbernew"));
  EXPECT_EQ(ada.read(".vimrc"), "set number");

  ada.agentuser({"modify", "site", "--set", "files.writable=[]"}).check();
  EXPECT_THAT(agent.run({"cat", cache}), FailsWith("No such file or directory"));
  EXPECT_THAT(ada.sh("cat cache/entry2; find cache ! -user ada; getfacl -Rs cache"),
              PrintsExactly("new\n"));
}

TEST_P(Files, HiddenAndProtectedPathsHoldFromEverySide) {
  owner("mkdir -p conf/private docs; echo text | tee conf/{prod.cfg,dev.cfg,private/a} docs/a")
      .check();
  const Agent agent = create({"--hide", "*.cfg", "--hide", "!dev.cfg", "--hide", "/conf/private/",
                              "--set", R"(files.protect=["docs"])"});
  EXPECT_THAT(agent.sh("cat docs/a; echo x >>conf/dev.cfg"), Prints("text"));
  EXPECT_THAT(agent.sh("cat conf/prod.cfg"), FailsWith("Permission denied"));
  EXPECT_THAT(agent.sh("ls conf/private"), FailsWith("Permission denied"));
  EXPECT_THAT(agent.sh("chmod 644 conf/prod.cfg"), FailsWith("Read-only file system"));
  EXPECT_THAT(agent.sh("ln conf/prod.cfg copy"), FailsWith("cross-device"));
  EXPECT_THAT(agent.sh("touch docs/b"), FailsWith("Read-only file system"));
  EXPECT_THAT(agent.sh("mv conf elsewhere"), FailsWith("busy"));
  // rename(2) itself, as `git mv` calls it.
  EXPECT_THAT(agent.run({"python3", "-c", "import os; os.rename('conf/dev.cfg', 'dev.cfg')"}),
              Succeeds());
}

TEST_P(Files, CoversComeBackAfterTheOwnerReplacesAFile) {
  owner("mkdir .vscode; echo old | tee .env .vscode/tasks.json").check();
  const Agent agent = create({"--hide", ".env"});
  agent.run({"true"}).check();
  owner("sed -i s/old/new/ .env; rm -r .vscode; mkdir .vscode; echo new >.vscode/tasks.json")
      .check();
  EXPECT_TRUE(eventually([&] { return agent.sh("cat .env"); }, FailsWith("Permission denied")));
  EXPECT_TRUE(eventually([&] { return agent.sh("test -w .vscode/tasks.json"); }, ExitsWith(1)));
  EXPECT_THAT(agent.sh("echo >>.vscode/tasks.json"), FailsWith("Read-only file system"));
  EXPECT_THAT(agent.sh("cat .vscode/tasks.json"), Prints("new"));
  EXPECT_THAT(agent.sh("mv .vscode old"), FailsWith("busy"));
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

// The keeper mounts the cover again as soon as it hears of the new directory, and watches that
// directory some milliseconds later. A file that is made in between raises no event.
TEST_P(Files, ACoverComesBackInADirectoryThatIsNotWatchedYet) {
  owner("mkdir conf; echo text | tee conf/{secret,public}").check();
  const Agent agent = create({"--hide", "secret"});
  agent.run({"true"}).check();
  const std::string keeper = "agentuser-keeper-" + std::to_string(agent.uid()) + ".service";
  for (const std::string pause : {"0.001", "0.002", "0.004", "0.006", "0.008"}) {
    root().run({"systemctl", "kill", "-s", "STOP", keeper}).check();
    root()
        .sh("group=/sys/fs/cgroup$(systemctl show -P ControlGroup " + keeper + ")\n" +
                "rm -r conf; install -d -o ada conf; kill -CONT $(<$group/cgroup.procs)\n" +
                "sleep " + pause + "; echo text >conf/secret; echo text >conf/public; " +
                "chown ada: conf/*",
            {.cwd = agent.project()})
        .check();
    EXPECT_TRUE(eventually([&] { return agent.sh("cat conf/public"); }, Prints("text")));
    ASSERT_TRUE(
        eventually([&] { return agent.sh("cat conf/secret"); }, FailsWith("Permission denied")))
        << "after " << pause << " s";
  }
}

TEST_P(Files, ModifyHidesAndShowsAFile) {
  owner("echo text >notes").check();
  const Agent agent = create();
  const auto busy = agent.start(bash("cat notes; sleep 1000"));
  busy.wait_for_output("text");
  ada.agentuser({"modify", "site", "--hide", "notes"}).check();
  EXPECT_TRUE(eventually([&] { return agent.sh("cat notes"); }, FailsWith("Permission denied")));
  ada.agentuser({"modify", "site", "--set", "files.hide=[]"}).check();
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.sh("echo more >>notes; cat notes"), Prints("text"));
}

TEST_P(Files, TheAgentsNewSettingsAreReportedAndStayItsOwn) {
  const Agent agent = create();
  auto session =
      agent.start(bash("mkdir .claude; echo {} >.claude/settings.local.json\n"
                       "until [ -e done ]; do sleep 0.1; done"));
  EXPECT_TRUE(eventually(said(agent, "flagged"), HasSubstr(".claude/settings.local.json")));
  owner("touch done").check();
  EXPECT_THAT(session.wait().err, HasSubstr(".claude/settings.local.json"));
  EXPECT_THAT(agent.sh("echo >>.claude/settings.local.json"), Succeeds());
  owner("rm .claude/settings.local.json").check();
  EXPECT_TRUE(eventually(said(agent, "flagged"), "[]"));
}

TEST_P(Files, HomesSystemDirectoriesAndOtherPeoplesAreRefused) {
  const Person bob("bob");
  const Change theirs("install -d -o bob /home/bobs-site", "rmdir /home/bobs-site");
  for (const char* flag : {"--", "--expose", "--writable"}) {
    EXPECT_THAT(try_create({flag, ada.home()}), FailsWith("is a home directory"));
    EXPECT_THAT(try_create({flag, bob.home()}), FailsWith("is a home directory"));
    EXPECT_THAT(try_create({flag, "/home"}), FailsWith("holds home directories"));
    EXPECT_THAT(try_create({flag, "/etc/ssh"}), FailsWith("is a system directory"));
    EXPECT_THAT(try_create({flag, "/home/bobs-site"}), FailsWith("belongs to somebody else"));
    EXPECT_THAT(try_create({flag, ada.home() / "missing"}), FailsWith("does not exist"));
  }
  EXPECT_THAT(root().sh("getent passwd agent-site"), ExitsWith(2));
  EXPECT_THAT(try_create(), Succeeds());
}

TEST_P(Files, TwoAgentsCannotWriteOneTree) {
  const Agent agent = create();
  const auto other = ada.mkdir("other");
  for (const fs::path& path : {project, ada.mkdir(project / "part"), project.parent_path()}) {
    EXPECT_THAT(ada.agentuser({"create", "other", path}), FailsWith("which agent site can write"));
    EXPECT_THAT(ada.agentuser({"create", "other", other, "--writable", path}),
                FailsWith("overlaps"));
  }
  agent.sh("ln -s " + ada.mkdir("private").string() + " planted").check();
  EXPECT_THAT(ada.agentuser({"modify", "site", "--expose", project / "planted"}),
              FailsWith("a symlink that an agent can change"));
  EXPECT_THAT(ada.agentuser({"create", "other", other, "--expose", project}), Succeeds());
}

TEST_P(Files, AFilesystemThatCannotDoTheModeIsRefused) {
  const std::string path = project.string();
  const Change ramfs("mount -t ramfs -o mode=755 none " + path + "; chown ada: " + path,
                     "umount " + path);
  EXPECT_THAT(try_create(),
              FailsWith(mapped() ? "(ramfs) cannot be mapped" : "(ramfs) has no POSIX ACLs"));
  EXPECT_THAT(root().sh("getent passwd agent-site"), ExitsWith(2));
}

using Refusals = Project;

TEST_F(Refusals, APatternHidesItsFileOrIsSaidToMatchNothing) {
  owner("echo private | tee one two three").check();
  const Result created = ada.agentuser(
      {"create", "site", "--hide", project / "one", "--hide", "two,three"}, {.cwd = project});
  EXPECT_THAT(created.err, testing::AllOf(HasSubstr("No file matches 'two,three'"),
                                          testing::Not(HasSubstr("/one"))));
  const Agent agent(ada, "site", project);
  EXPECT_THAT(agent.run({"cat", "one"}), FailsWith("Permission denied"));
  EXPECT_THAT(agent.run({"cat", "two"}), Prints("private"));
  EXPECT_THAT(ada.agentuser({"modify", "site", "--expose", "~/.ssh"}),
              FailsWith("holds your keys"));
}

TEST_F(Refusals, ADirectoryThatOthersCanWriteNeedsMapped) {
  const Change team("groupadd team; usermod -aG team ada", "groupdel team");
  root()
      .sh("chgrp team .; chmod 2775 .; install -o ada -g team /dev/null file", {.cwd = project})
      .check();
  EXPECT_THAT(ada.agentuser({"create", "site", project}), FailsWith("--share mapped"));
  EXPECT_THAT(ada.create("site", {"--share", "mapped"}).sh("echo x >>file; touch new"), Succeeds());
  EXPECT_THAT(owner("stat -c %U:%G new"), PrintsExactly("ada:team\n"));
}

TEST_F(Refusals, AGroupOfTheOwnersAloneIsNobodyElse) {
  owner("chmod 775 .").check();
  EXPECT_THAT(ada.agentuser({"create", "site", project}), Succeeds());
}

TEST_F(Refusals, AFullDiskLeavesNothingBehind) {
  const Change small("mount -t tmpfs -o size=224k,mode=700 none /var/lib/agentuser/agents",
                     "umount /var/lib/agentuser/agents");
  owner("seq 6000 | xargs touch").check();
  const std::string before = permissions_under(project);
  EXPECT_THAT(ada.agentuser({"create", "site", project}), FailsWith("No space left on device"));
  EXPECT_THAT(root().sh("getent passwd agent-site"), ExitsWith(2));
  EXPECT_EQ(permissions_under(project), before);
}

}  // namespace
}  // namespace agentuser::lab
