// Accounts, records, and sandboxes that outlive the daemon.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

class Accounts : public testing::Test {
 protected:
  static void restart_daemon() { root().sh("systemctl restart agentuserd").check(); }

  Person ada{"ada"};
  Agent agent = ada.create("myproj");
};

TEST_F(Accounts, AreLockedAndHaveNothingExtra) {
  EXPECT_GE(agent.uid(), 65536U);
  EXPECT_THAT(root().sh("id -Gn agent-myproj"), PrintsExactly("agentuser-agents\n"));
  EXPECT_THAT(root().sh("getent shadow agent-myproj | cut -d: -f2"), PrintsExactly("!\n"));
  const std::string shell = root().sh("getent passwd agent-myproj | cut -d: -f7").text();
  EXPECT_THAT(root().sh("cat /etc/subuid /etc/subgid /etc/shells"),
              PrintsThat(Not(testing::AnyOf(HasSubstr("agent-myproj"), HasSubstr(shell)))));
  EXPECT_THAT(ada.sh("ls ~agent-myproj"), FailsWith("Permission denied"));
}

TEST_F(Accounts, DestroyEndsEverythingAndTheNextOneHasAnotherUid) {
  const uid_t uid = agent.uid();
  const std::string number = std::to_string(uid);
  agent
      .sh("mkdir -p ~/$(printf 'd/%.0s' {1..1500}); ln -s " + agent.project().string() +
          " ~/link; touch kept; (trap '' TERM HUP; sleep 1000) >/dev/null 2>&1 &")
      .check();
  auto stray = root().start({"setpriv", "--reuid", number, "sh", "-c", "echo up; exec sleep 1000"});
  stray.wait_for_output("up");
  root().sh("touch /var/spool/cron/crontabs/agent-myproj").check();

  EXPECT_THAT(ada.agentuser({"destroy", "myproj"}), Succeeds());
  EXPECT_THAT(stray.wait(), ExitsWith(128 + SIGKILL));
  EXPECT_THAT(root().run({"pgrep", "--runstates", "R,S,D,T", "-u", number}), ExitsWith(1));
  EXPECT_THAT(root().run({"getent", "passwd", "agent-myproj"}), ExitsWith(2));
  EXPECT_THAT(
      root().sh("find /var/lib/agentuser /run/agentuser /var/spool/cron -name '*myproj' -o -name " +
                number),
      PrintsExactly(""));
  EXPECT_TRUE(
      eventually([&] { return root().sh("systemctl list-units --all --no-legend 'agentuser-*'"); },
                 PrintsExactly("")));
  EXPECT_THAT(ada.sh("stat -c %U src/myproj/kept"), PrintsExactly("ada\n"));

  restart_daemon();
  EXPECT_GT(ada.create("myproj").uid(), uid);
}

TEST_F(Accounts, SkipAUidThatSomeoneHas) {
  const uid_t next = agent.uid() + 1;
  const Change person("useradd --no-log-init -u " + std::to_string(next) + " neighbour 2>&1",
                      "userdel neighbour");
  EXPECT_EQ(ada.create("second").uid(), next + 1);
}

TEST_F(Accounts, ThatAgentuserDidNotMakeAreNeverChanged) {
  const Change person("useradd -m -s /bin/sh agent-smith",
                      "loginctl terminate-user agent-smith || true; userdel -rf agent-smith");
  ada.mkdir("src/smith");
  EXPECT_THAT(ada.agentuser({"create", "smith", "src/smith"}),
              FailsWith("agentuser create smith-2"));
  EXPECT_THAT(root().agentuser({"destroy", "smith"}), FailsWith("no agent named"));
  EXPECT_THAT(root().run({"su", "-", "agent-smith", "-c", "ls /home"}), Prints("ada"));
}

TEST_F(Accounts, OnlyOneOfManySimultaneousCreationsGetsADirectory) {
  ada.mkdir("src/shared");
  ada.sh("seq 6 | xargs -P 6 -I{} agentuser create race{} src/shared || true").check();
  EXPECT_THAT(ada.sh("agentuser list --json | jq -r '.[].project' | grep -c shared"),
              PrintsExactly("1\n"));
}

TEST_F(Accounts, ASandboxAndItsLoginsOutliveTheDaemon) {
  auto session = agent.start(
      {"sh", "-c", "touch /tmp/mark; echo up; until [ -e /tmp/go ]; do sleep 0.05; done; exit 7"});
  session.wait_for_output("up");
  restart_daemon();
  // systemd reads transient units back from files when it reloads.
  root().sh("systemctl daemon-reload").check();
  EXPECT_THAT(root().sh("systemctl list-units --all --no-legend --state=bad-setting,error"),
              PrintsExactly(""));
  EXPECT_EQ(agent.status()["state"], "running");
  EXPECT_EQ(agent.status()["logins"].size(), 1U);
  EXPECT_THAT(agent.ssh({"mv", "/tmp/mark", "/tmp/go"}), Succeeds());
  EXPECT_THAT(session.wait(), ExitsWith(7));
}

TEST_F(Accounts, TheHomeOutlivesASandboxThatWasStoppedOrKilled) {
  agent.sh("touch ~/kept /tmp/lost").check();
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(agent.sh("ls ~ /tmp"),
              PrintsThat(testing::AllOf(HasSubstr("kept"), Not(HasSubstr("lost")))));
  root().sh("systemctl kill -s KILL agentuser-sandbox-" + std::to_string(agent.uid())).check();
  EXPECT_TRUE(eventually([&] { return agent.status()["state"] == "stopped"; }));
  EXPECT_THAT(agent.sh("ls ~"), Prints("kept"));
}

TEST_F(Accounts, AViewChangesAtTheNextStartAndTheNetworkAtOnce) {
  const std::string data = ada.write("data/set.csv", "1,2");
  agent.sh("sleep 1000 >/dev/null 2>&1 &").check();
  EXPECT_THAT(agent.sh("curl -sS http://example.org"), Prints("hello"));
  EXPECT_THAT(ada.agentuser({"modify", "myproj", "--expose", "data", "--network", "none", "--set",
                             "env.MODE=new"}),
              Prints("agentuser stop"));
  EXPECT_THAT(agent.sh("pgrep -c sleep; echo $MODE"), PrintsExactly("1\nnew\n"));
  EXPECT_THAT(agent.sh("curl -sS http://example.org"), FailsWith("Could not resolve host"));
  EXPECT_THAT(agent.run({"cat", data}), FailsWith("No such file"));
  ada.agentuser({"stop", "myproj"}).check();
  EXPECT_THAT(agent.run({"cat", data}), Prints("1,2"));
}

TEST_F(Accounts, ALimitThatCannotBeEnforcedIsAnErrorOrIsShown) {
  // The container has no controllers; the virtual machine shows the limits acting.
  ASSERT_THAT(root().sh("cat /sys/fs/cgroup/cgroup.controllers"), Succeeds());
  const bool available = root().sh("grep -qw memory /sys/fs/cgroup/cgroup.controllers").ok();
  EXPECT_EQ(agent.status()["enforced"]["memory"], available);
  EXPECT_THAT(ada.agentuser({"modify", "myproj", "--memory", "1G"}),
              available ? Succeeds() : FailsWith("cannot enforce limits.memory"));
}

TEST_F(Accounts, AnUnreadableRecordIsKeptAndReported) {
  const std::string record = "/var/lib/agentuser/agents/myproj/record.json";
  const Change newer(
      "sed -i.old 's/\"format\": 1/\"format\": 99/' " + record + "; systemctl restart agentuserd",
      "mv " + record + ".old " + record + "; systemctl restart agentuserd");
  EXPECT_THAT(agent.run({"true"}), FailsWith("a newer agentuser wrote it"));
  EXPECT_THAT(agent.ssh({"true"}), FailsWith("has no agent's record"));
  EXPECT_THAT(root().agentuser({"doctor", "--fix"}), FailsWith("a newer agentuser wrote it"));
  EXPECT_THAT(root().sh("ls -d ~agent-myproj " + record), Succeeds());
}

TEST_F(Accounts, DoctorFindsAndMendsLeftovers) {
  const Agent other = ada.create("other");
  other.sh("echo note >~/kept").check();
  agent.sh("sleep 1000 >/dev/null 2>&1 &").check();
  ada.agentuser({"stop", "other"}).check();
  root()
      .sh("userdel agent-other; rm -r /var/lib/agentuser/agents/myproj; mkdir "
          "/var/lib/agentuser/homes/old")
      .check();
  restart_daemon();
  const std::string found = ada.agentuser({"doctor"}).out;
  for (const char* problem : {"other was removed by hand", "agent-myproj has no record",
                              "homes/old belongs", ".slice belongs"}) {
    EXPECT_THAT(found, HasSubstr(problem));
  }
  root().agentuser({"doctor", "--fix"});
  EXPECT_THAT(
      ada.agentuser({"doctor"}).out,
      Not(testing::AnyOf(HasSubstr("by hand"), HasSubstr("no record"), HasSubstr("belongs"))));
  EXPECT_THAT(root().sh("ls /var/lib/agentuser/homes; getent passwd | grep -c ^agent- || true"),
              PrintsExactly("other\n1\n"));
  EXPECT_THAT(other.sh("whoami; cat ~/kept"), PrintsExactly("agent-other\nnote\n"));
}

TEST_F(Accounts, DoctorDestroysNothingWhileTheHomesAreAway) {
  agent.sh("echo note >~/kept").check();
  ada.agentuser({"stop", "myproj"}).check();
  {
    const Change away("cd /var/lib/agentuser; mv homes away; mkdir homes",
                      "cd /var/lib/agentuser; rmdir homes; mv away homes");
    EXPECT_THAT(root().agentuser({"doctor", "--fix"}), FailsWith("the home of myproj is missing"));
  }
  EXPECT_THAT(agent.sh("cat ~/kept"), Prints("note"));
}

TEST_F(Accounts, DoctorExaminesAnAgentThatIsBusy) {
  // `modify` holds the agent's lock while git waits for this pipe.
  ada.sh("mv .gitconfig saved; mkfifo .gitconfig").check();
  Process modify = ada.start({"agentuser", "modify", "myproj"});
  ASSERT_TRUE(eventually(
      [&] {
        return root().run({"pgrep", "-u", "ada", "-x", "git"});
      },
      Succeeds()));
  const Change away("cd /var/lib/agentuser; mv homes away; mkdir homes",
                    "cd /var/lib/agentuser; rmdir homes; mv away homes");
  EXPECT_THAT(root().agentuser({"doctor"}), FailsWith("the home of myproj is missing"));
  ada.sh("cat saved >.gitconfig; mv saved .gitconfig").check();
}

}  // namespace
}  // namespace agentuser::lab
