// What a tree is like after `sync` and `destroy`.
#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

class HandBack : public Project {
 protected:
  /// Whatever is not the owner's, or has an ACL or a setuid bit.
  [[nodiscard]] Result leftovers() const {
    return root().sh("find . ! -user ada -o ! -group ada -o -type f -perm /6000; getfacl -RPs .",
                     {.cwd = project});
  }

  static constexpr auto kAwkwardFiles = R"(
      mkdir -p a/b/closed fixed; echo one >a/b/closed/file; echo two >fixed/file; echo three >blind
      ln -s /etc/passwd link; mkfifo pipe; echo four >wide; touch -d 2020-01-01 wide
      setfacl -m u:1:rwx,g:1:rwx wide a; setfacl -d -m u:1:rwx a; chmod 2777 wide a
      chmod 0 a/b/closed/file a/b/closed blind; chmod 555 fixed)";
};

TEST_F(HandBack, DestroyRestoresModesAndAclsWhileProcessesRun) {
  owner(R"(for m in 400 444 600 640 644 664 755 4755; do install -m $m /dev/null file$m; done
           mkdir -m 700 private; mkdir -m 2750 grouped; mkdir -m 1777 sticky; mkdir -m 755 team www
           setfacl -m u:1:rwx,g:2:r-x,m::r-x team; setfacl -d -m u:1:rwx,u:ada:r-x team
           touch team/file)")
      .check();
  root().sh("chgrp daemon www; chmod 2755 www", {.cwd = project}).check();
  const std::string before = permissions_under(project);

  const Agent agent = ada.create("site");
  const uid_t uid = agent.uid();
  EXPECT_THAT(owner("stat -c %a www"), PrintsExactly("2775\n"));
  const auto writer = agent.start(bash(
      "mkdir made; touch www/x; rm www/x; echo up; while :; do mktemp -p made; sleep 0.05; done"));
  writer.wait_for_output("up");
  root().sh("touch roots", {.cwd = project}).check();
  ada.agentuser({"destroy", "site"}).check();

  EXPECT_THAT(owner("find made ! -user ada -o ! -group ada"), PrintsExactly(""));
  EXPECT_THAT(permissions_under(project), Not(HasSubstr(std::to_string(uid))));
  owner("rm -rf made roots").check();
  EXPECT_EQ(permissions_under(project), before);
  EXPECT_NE(ada.create("site").uid(), uid);
}

TEST_F(HandBack, ReturnsAwkwardFilesWithoutWhatTheAgentAdded) {
  const Agent agent = ada.create("site");
  const Process login = keep_busy(agent);
  agent.sh(kAwkwardFiles).check();
  // The sandbox's filter keeps the agent from setting this bit itself.
  root().sh("chmod u+s wide", {.cwd = project}).check();
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_THAT(leftovers(), PrintsExactly(""));
  EXPECT_THAT(owner("stat -c %a wide a fixed blind"), PrintsExactly("755\n755\n555\n0\n"));
  EXPECT_THAT(root().sh("stat -c %U /etc/passwd"), PrintsExactly("root\n"));
}

TEST_F(HandBack, TheLastProcessAndStopReturnWhatSyncWould) {
  const Agent agent = ada.create("site");
  agent.sh(kAwkwardFiles).check();
  // The guard could not look into a directory of the owner's with this mode.
  EXPECT_THAT(root().sh("find . ! -user ada -prune", {.cwd = project}),
              PrintsExactly("./a/b/closed\n"));
  EXPECT_THAT(owner("getfacl -n wide a"),
              PrintsThat(Not(testing::AnyOf(HasSubstr(":1:"), HasSubstr("other::rwx")))));

  const Process login = keep_busy(agent);
  agent.sh("touch late").check();
  EXPECT_THAT(owner("stat -c %U late"), PrintsExactly("agent-site\n"));
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(owner("stat -c %U late"), PrintsExactly("ada\n"));
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_THAT(leftovers(), PrintsExactly(""));
}

TEST_F(HandBack, CopiesWhereRootMayNotChown) {
  const Agent agent = ada.create("site");
  const Process login = keep_busy(agent);
  agent.sh(kAwkwardFiles).check();
  const std::string inode = owner("stat -c %i wide").text();
  const std::string drop_in = "/run/systemd/system/agentuserd.service.d";
  const std::string restart = "; systemctl daemon-reload; systemctl restart agentuserd";
  const Change squashed("mkdir -p " + drop_in +
                            "; printf '[Service]\\nCapabilityBoundingSet=~CAP_CHOWN\\n' >" +
                            drop_in + "/squash.conf" + restart,
                        "rm -r " + drop_in + restart);
  EXPECT_THAT(ada.agentuser({"sync", "site"}), Succeeds());
  EXPECT_THAT(root().sh("find . ! -user ada -o -name '.agentuser*'; cat a/b/closed/file fixed/file "
                        "blind; readlink link; date -r wide +%Y; test -p pipe",
                        {.cwd = project}),
              PrintsExactly("one\ntwo\nthree\n/etc/passwd\n2020\n"));
  EXPECT_NE(owner("stat -c %i wide").text(), inode);
}

TEST_F(HandBack, StripsWhatTheOwnersFilesInheritedFromTheAgent) {
  for (const char* command : {"sync", "destroy"}) {
    const Agent agent = ada.create("site");
    const Process login = keep_busy(agent);
    agent.sh("mkdir trap; setfacl -d -m u:nobody:rwx,o::rwx trap").check();
    owner("mkdir trap/below; touch trap/file trap/below/file").check();
    const std::string widened = "getfacl -R trap | grep -c -e nobody -e 'other::.w' || true";
    EXPECT_NE(owner(widened).text(), "0");
    ada.agentuser({command, "site"}).check();
    EXPECT_EQ(owner(widened).text(), "0") << command;
    owner("rm -r trap").check();
  }
}

TEST_F(HandBack, ReachesTheBottomOfAVeryDeepTree) {
  const Agent agent = ada.create("site");
  agent
      .run({"python3", "-c",
            "import os\nfor _ in range(3000): os.mkdir('deep', 0o700); os.chdir('deep')"})
      .check();
  EXPECT_TRUE(eventually(said(agent, "warnings"), HasSubstr("more than 256 levels deep")));
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_THAT(owner("find . -user ada -printf . | wc -c"), PrintsExactly("3001\n"));
}

TEST_F(HandBack, SyncKeepsTheAgentsAccess) {
  const Agent agent = ada.create("site");
  const Process login = keep_busy(agent);
  agent.sh("mkdir -m 700 made; install -m 600 /dev/null made/file").check();
  ada.agentuser({"sync", "site"}).check();
  EXPECT_THAT(owner("find . ! -user ada"), PrintsExactly(""));
  EXPECT_THAT(agent.sh("echo x >>made/file; touch made/more"), Succeeds());
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_THAT(leftovers(), PrintsExactly(""));
  EXPECT_THAT(owner("stat -c %a made made/file"), PrintsExactly("700\n600\n"));
}

TEST_F(HandBack, SwitchingModesLeavesNothingOfTheLastOne) {
  owner("touch first").check();
  const Agent agent = ada.create("site");
  agent.sh("touch second").check();
  ada.agentuser({"modify", "site", "--share", "mapped"}).check();
  EXPECT_THAT(agent.sh("chmod +x first second; touch third"), Succeeds());
  EXPECT_THAT(leftovers(), PrintsExactly(""));
  ada.agentuser({"modify", "site", "--share", "acl"}).check();
  EXPECT_THAT(agent.sh("echo x | tee -a first second third; stat -c %U third"), Prints("ada"));
}

TEST_F(HandBack, SwappingDirectoriesForSymlinksChangesNothingOutside) {
  owner(
      "for d in $(seq 40); do mkdir d$d; ln -s ~/outside l$d; (cd d$d; touch $(seq 20)); done\n"
      "mkdir ~/outside; cd ~/outside; touch $(seq 20)")
      .check();
  const auto swapper = ada.start({"python3", "-c", R"(
import ctypes, itertools
exchange = ctypes.CDLL(None).renameat2
print('swapping', flush=True)
for n in itertools.cycle(range(1, 41)):
    assert exchange(-100, b'd%d' % n, -100, b'l%d' % n, 2) == 0
)"},
                                 {.cwd = project});
  swapper.wait_for_output("swapping");
  const fs::path outside = ada.home() / "outside";
  for (int round = 0; round < 3; ++round) {
    const std::string untouched = permissions_under(outside);
    const std::string uid = std::to_string(ada.create("site").uid());
    EXPECT_EQ(permissions_under(outside), untouched);

    // Files that a hand-back would take, if it could be led to them.
    root().sh("chown " + uid + " 1*; setfacl -m u:" + uid + ":rw 2*", {.cwd = outside}).check();
    const std::string baited = permissions_under(outside);
    ada.agentuser({"sync", "site"}).check();
    ada.agentuser({"destroy", "site"}).check();
    EXPECT_EQ(permissions_under(outside), baited);
  }
  EXPECT_TRUE(swapper.running());
}

class LargeTree : public Project {
 protected:
  void fill(int thousands) const {
    ada.run({"python3", "-c", R"(
import os, sys
for d in range(int(sys.argv[1])):
    os.mkdir(str(d))
    for f in range(1000): os.mknod(f'{d}/{f}', 0o100640 if f % 2 else 0o100755)
)",
             std::to_string(thousands)},
            {.cwd = project})
        .check();
  }
};

TEST_F(LargeTree, ShowsProgressAndSurvivesAnInterruptedCreate) {
  const std::string path = project.string();
  const Change memory(
      "mount -t tmpfs -o mode=755,nr_inodes=2m none " + path + "; chown ada: " + path,
      "umount -l " + path);
  fill(300);
  const std::string modes = "find . -printf '%m %u\\n' | sort | uniq -c";
  const std::string before = owner(modes).text();
  {
    const auto terminal = ada.terminal({"agentuser", "create", "site"}, {.cwd = project});
    ASSERT_TRUE(terminal.shows("sharing the files"));
    root().sh("systemctl kill -s KILL agentuserd").check();
  }
  ASSERT_TRUE(eventually(
      [&] {
        return ada.agentuser({"create", "site", project});
      },
      Succeeds(), 120s));
  EXPECT_THAT(Agent(ada, "site", project).sh("find . ! -writable | wc -l"), PrintsExactly("0\n"));
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_EQ(owner(modes).text(), before);
}

TEST_F(LargeTree, MappingTouchesNoFile) {
  fill(5);
  const std::string times = "find . -printf '%C@\\n' | cksum";
  const std::string before = owner(times).text();
  EXPECT_THAT(ada.create("site", {"--share", "mapped"}).sh("find . ! -writable | wc -l"),
              PrintsExactly("0\n"));
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_EQ(owner(times).text(), before);
}

}  // namespace
}  // namespace agentuser::lab
