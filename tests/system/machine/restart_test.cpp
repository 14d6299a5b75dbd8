// One story over three boots: a reboot follows BeforeReboot, and a power cut follows AfterReboot.
#include <sys/syscall.h>

#include "support/lab.h"

namespace agentuser::lab {
namespace {

constexpr auto kListTree =
    "find . -printf '%p %u %g %m %s\\n' | sort; getfacl --recursive --skip-base .";

// Not a Person, which would be removed at the end of a test.
User grace() { return User("grace"); }

TEST(BeforeReboot, AnAgentIsLeftRunning) {
  root()
      .sh("useradd --create-home --key HOME_MODE=0700 --shell /bin/bash --groups agentuser grace")
      .check();
  const auto owner = grace();
  const Agent agent(owner, "lasting", owner.mkdir("src/lasting"));
  owner.agentuser({"create", "lasting", "--tasks", "200"}, {.cwd = agent.project()}).check();
  EXPECT_THAT(agent.sh("echo before >~/notes; echo work >file; setsid sleep 1000 &>/dev/null &"),
              Succeeds());
  EXPECT_EQ(agent.status().at("state"), "running");
}

TEST(AfterReboot, TheAgentWorksAndIsStillConfined) {
  const auto owner = grace();
  const Agent agent(owner, "lasting", owner.home() / "src/lasting");
  const auto diary = owner.write("diary", "private");
  // The login comes first, so that it is what starts the daemon.
  EXPECT_THAT(agent.ssh({"sh", "-c", "cat ~/notes file"}), PrintsExactly("before\nwork\n"));
  EXPECT_THAT(owner.run({"cat", diary}), Prints("private"));
  EXPECT_THAT(agent.run({"cat", diary}), FailsWith("No such file or directory"));
  EXPECT_THAT(root().sh("cat /sys/fs/cgroup/agentuser.slice/*/*-" + std::to_string(agent.uid()) +
                        ".slice/pids.max"),
              PrintsExactly("200\n"));
}

TEST(AfterReboot, ACreateIsCaughtHalfway) {
  const auto owner = grace();
  const auto project = owner.mkdir("src/cut");
  owner.sh("mkdir {1..40}; for d in *; do echo $d/{1..200}; done | xargs touch", {.cwd = project})
      .check();
  owner.write("cut.before", owner.sh(kListTree, {.cwd = project}).text());
  root().run({"sync"}).check();

  const auto create = owner.start({"agentuser", "create", "cut"}, {.cwd = project});
  // Freezes the daemon and its helpers as soon as any directory has an ACL.
  root()
      .run({"perl", "-e", R"(
        my ($name, $value) = ('system.posix_acl_access', '');
        until (grep { syscall($ARGV[0] + 0, my $path = "$_", $name, $value, 0) > 0 } 1 .. 40) { select undef, undef, undef, 0.02 }
        open my $freeze, '>', '/sys/fs/cgroup/system.slice/agentuserd.service/cgroup.freeze' or die $!;
        print $freeze 1)",
            std::to_string(SYS_getxattr)},
           {.cwd = project})
      .check();
  EXPECT_TRUE(create.running());
  const auto granted =
      std::stoi(owner.sh("getfacl -Rs . | grep -c '^# file'", {.cwd = project}).text());
  EXPECT_GT(granted, 0);
  EXPECT_LT(granted, 8000);
  // The worst case: the tree's changes reach the disk, and whatever else was not flushed may not.
  root().run({"sync", project}).check();
}

TEST(AfterPowerCut, TheAgentIsWholeOrGoneAndNothingIsLost) {
  const auto owner = grace();
  const Agent agent(owner, "cut", owner.home() / "src/cut");
  const auto tree = [&] { return owner.sh(kListTree, {.cwd = agent.project()}).text(); };
  const auto before = owner.read("cut.before");

  const auto gone = [&] { return !root().run({"id", agent.user()}).ok() && tree() == before; };
  const auto whole = [&] { return agent.sh("test -z \"$(find . ! -writable)\"").ok(); };
  ASSERT_TRUE(eventually([&] { return whole() || gone(); }, kCommandDeadline));
  if (!gone()) owner.agentuser({"destroy", "cut"}).check();
  EXPECT_TRUE(gone());
  EXPECT_THAT(Agent(owner, "lasting", owner.home() / "src/lasting").ssh({"cat", "file"}),
              PrintsExactly("work\n"));
}

}  // namespace
}  // namespace agentuser::lab
