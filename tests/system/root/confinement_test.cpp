// What root inside cannot do. docs/security.md has the argument that these tests follow.
#include <sys/syscall.h>

#include "network/fixture.h"
#include "root/layer.h"

namespace agentuser::lab {
namespace {

struct Kind {
  std::string level;
  std::string share;
};

void PrintTo(const Kind& kind, std::ostream* stream) { *stream << kind.level << "_" << kind.share; }

class RootInside : public testing::TestWithParam<Kind> {
 protected:
  [[nodiscard]] Agent create(const Arguments& flags = {}) const {
    return ada.create("site",
                      concat({"--root", GetParam().level, "--share", GetParam().share}, flags));
  }
  static bool has_engine() { return GetParam().level == "containers"; }

  Person ada{"ada"};
};

/// Runs a script as root inside.
Result as_root(const Agent& agent, const std::string& script) {
  return agent.run(concat({"sudo"}, bash(script)));
}

TEST_P(RootInside, ReadsOfTheWorkstationOnlyWhatAnyoneMay) {
  const Change files(
      "mkdir /usr/lib/lab; cd /usr/lib/lab; mkdir -m 700 closed;"
      "echo public >open; echo secret | tee closed/file own group system /etc/lab-secret;"
      "chmod 600 own system /etc/lab-secret; chgrp shadow group; chmod 640 group; chown man system",
      "rm -r /usr/lib/lab /etc/lab-secret");
  const Agent agent = create();
  const auto diary = ada.write("diary", "secret");
  for (const std::string top : {"/usr/lib/lab", "/run/agentuser/lower/usr/lib/lab"}) {
    EXPECT_THAT(as_root(agent, "cat " + top + "/open"), Prints("public"));
    const Result read = as_root(
        agent, "cd " + top + "; for file in closed/file own group system; do " +
                   "chmod 777 ${file%/*} || ln $file link || true; cat $file || true; done");
    EXPECT_THAT(read, PrintsExactly(""));
    for (const std::string file : {"closed/file", "own", "group", "system"})
      EXPECT_THAT(read.err, HasSubstr("cat: " + file + ": Permission denied"));
  }
  for (const std::string& path :
       Arguments{"/etc/lab-secret", "/etc/ssh/ssh_host_ed25519_key", diary}) {
    EXPECT_THAT(root().run({"cat", path}), Succeeds());
    EXPECT_THAT(agent.run({"sudo", "cat", path}), FailsWith("No such file or directory"));
  }
}

TEST_P(RootInside, CannotGetPastACoverOrIsReportedAsAbleTo) {
  const Arguments covers{"--hide", ".env", "--set", "files.protect=Makefile"};
  ada.write("src/site/.env", "first secret");
  ada.write("src/site/Makefile", "all:");
  ada.write("src/site/open", "open");
  ada.sh("git init -q src/site").check();
  if (has_engine()) {
    EXPECT_THAT(ada.agentuser(concat({"create", "site", "--root", "containers"}, covers),
                              {.cwd = "src/site"}),
                FailsWith("cannot be enforced with containers"));
    const Json enforced = create().status().at("enforced");
    for (const char* cover : {"git", "hide", "protect"}) EXPECT_EQ(enforced.at(cover), false);
    return;
  }
  const Agent agent = create(covers);
  // In review, a change to a protected file is held back when the owner applies.
  const bool is_held = GetParam().share == "review";
  const Process early = agent.start(
      concat({"sudo"}, bash("echo inside; until [ -e /tmp/go ]; do sleep 0.1; done; cat .env")));
  early.wait_for_output("inside");
  EXPECT_THAT(as_root(agent, "echo more >>open; cat open"), Prints("openmore"));
  for (const char* round : {"at the start", "once replaced"}) {
    SCOPED_TRACE(round);
    EXPECT_THAT(as_root(agent, "cat .env"), FailsWith("Permission denied"));
    EXPECT_THAT(as_root(agent, "chmod 644 .env"), FailsWith("Read-only file system"));
    EXPECT_THAT(as_root(agent, "echo evil >>Makefile"),
                is_held ? Succeeds() : FailsWith("Read-only file system"));
    EXPECT_THAT(as_root(agent, "mv Makefile other; mv other Makefile"),
                is_held ? Succeeds() : FailsWith("Device or resource busy"));
    EXPECT_THAT(as_root(agent, "umount .env"), FailsWith("must be superuser"));
    EXPECT_THAT(as_root(agent, "unshare --mount true"), FailsWith("Operation not permitted"));
    ada.sh("echo second secret >../new; mv ../new .env; echo all: >../new; mv ../new Makefile",
           {.cwd = "src/site"})
        .check();
  }
  agent.sh("touch /tmp/go").check();
  EXPECT_NO_THROW(early.wait_for_output("Permission denied"));
  EXPECT_EQ(agent.status().at("enforced").at("hide"), true);
  if (is_held) EXPECT_THAT(ada.sh("agentuser apply site 2>&1 || true"), Prints("Makefile"));
  EXPECT_EQ(ada.read("src/site/Makefile"), "all:\n");
}

TEST_P(RootInside, LeavesNoSetuidFileOrPrivateIdInTheProject) {
  const Agent agent = create();
  const std::string raw_chmod = "perl -e 'syscall(" + std::to_string(SYS_fchmodat) +
                                ", -100, my $name = q(tool), 04755) == 0 or die $!'";
  const Result marked = as_root(agent, "cp /bin/true tool; chmod 6755 tool; " + raw_chmod);
  EXPECT_THAT(marked, has_engine() ? Succeeds() : FailsWith("Operation not permitted"));
  EXPECT_THAT(root().sh("find /var/lib/agentuser/agents/site/ ~ada/src -type f -perm /6000 "
                        "'(' -user ada -o -user root -o -group ada -o -group root ')'"),
              PrintsExactly(""));

  const std::string raw_chown = "perl -e 'syscall(" + std::to_string(SYS_fchownat) +
                                ", -100, my $name = q(tool), 33, 33, 0) == 0 or die $!'";
  EXPECT_THAT(as_root(agent, "cd /var/lib; touch tool; " + raw_chown), Succeeds());
  EXPECT_THAT(as_root(agent, raw_chown), FailsWith("Value too large"));
  EXPECT_THAT(as_root(agent, "mkdir -m 777 anyones; sudo -u www-data touch anyones/file"),
              FailsWith("Value too large"));
  EXPECT_THAT(as_root(agent, "chown www-data: tool"), Succeeds());
  if (GetParam().share == "review") ada.agentuser({"apply", "site"}).check();
  EXPECT_THAT(ada.agentuser({"destroy", "site"}), Succeeds());
  EXPECT_THAT(ada.sh("cd src/site; find . ! -user ada -o -perm /4000; ls tool"),
              PrintsExactly("tool\n"));
}

TEST_P(RootInside, StaysBehindTheGatewayAndInItsScope) {
  const Agent agent = create({"--network", "allowlist", "--allow", "example.org"});
  const std::string get = "curl -fsS -m 60 http://";
  EXPECT_THAT(as_root(agent, get + "example.org"), Prints("hello"));
  for (const char* host : {"example.net", "192.168.50.20"})
    EXPECT_THAT(ada.sh(get + host), Prints("hello"));
  EXPECT_THAT(as_root(agent, get + "example.net"), IsNotResolved());
  EXPECT_THAT(as_root(agent, get + "192.168.50.20"), IsReset());
  EXPECT_TRUE(logs(agent, {{"verdict", "denied"}, {"host", "192.168.50.20"}}));
  for (const char* change : {"nft flush ruleset", "ip link set lo down"})
    EXPECT_THAT(as_root(agent, change), FailsWith("Operation not permitted"));
  EXPECT_THAT(agent.sh("sudo cat /proc/self/cgroup | diff - /proc/self/cgroup"), Succeeds());
  EXPECT_THAT(as_root(agent, "mkdir /sys/fs/cgroup/mine"), FailsWith("Read-only file system"));
  EXPECT_THAT(as_root(agent, "unshare -Cm sh -ec 'mount -t cgroup2 none /tmp; mkdir /tmp/mine'"),
              FailsWith(has_engine() ? "Permission denied" : "Operation not permitted"));
  // The kernel asks for a capability in the workstation's own user namespace.
  const std::string raise_priority = "renice --priority -5 --pid $$";
  EXPECT_THAT(root().sh(raise_priority), Prints("new priority -5"));
  EXPECT_THAT(as_root(agent, raise_priority), FailsWith("Permission denied"));
}

TEST_P(RootInside, ChangesNothingThatTheRootOfSshdOrSuReads) {
  const Agent agent = create();
  const std::string files = "{nsswitch.conf,passwd,group,login.defs,pam.d/su}";
  as_root(agent, "echo '# marked' | tee -a /etc/" + files + " /usr/lib/os-release").check();
  const Arguments wait = bash("echo inside; exec sleep infinity");
  const Process by_ssh = ada.start({"ssh", agent.address(), quote(wait)});
  const Process by_su = root().start({"su", agent.user(), "-c", quote(wait)});
  by_ssh.wait_for_output("inside");
  by_su.wait_for_output("inside");
  const auto marks_seen_by = [&](const std::string& search) {
    return root().sh("for pid in $(pgrep " + search + "); do cat /proc/$pid/root/{etc/" + files +
                     ",usr/lib/os-release} 2>/dev/null | grep -c marked || true; done");
  };
  EXPECT_THAT(marks_seen_by("-u agent-site -x sleep"), PrintsExactly("6\n6\n"));
  EXPECT_THAT(marks_seen_by("-u root -f '^(sshd[a-z-]*:|su) agent-site'"), PrintsExactly("0\n0\n"));
}

INSTANTIATE_TEST_SUITE_P(Each, RootInside,
                         testing::Values(Kind{"packages", "acl"}, Kind{"packages", "mapped"},
                                         Kind{"packages", "review"}, Kind{"containers", "acl"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace agentuser::lab
