// What an agent can see and do, by every way into its account.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class EveryWayIn : public testing::TestWithParam<std::string> {
 protected:
  /// Runs a script as the agent, entering in the way under test.
  Result inside(const std::string& script) const {
    const std::string& way = GetParam();
    if (way == "ssh") return agent.ssh({"bash", "-c", script});
    if (way == "run") return agent.run({"bash", "-c", script});
    if (way == "su") return root().run({"su", "-", agent.user(), "-c", script});
    return root().run({"sudo", "-u", agent.user(), "bash", "-c", script});
  }

  Person ada{"ada"};
  Person bob{"bob"};
  Agent agent = ada.create("myproj", {"--network", "host"});
};

TEST_P(EveryWayIn, TheAgentSeesOnlyItsOwn) {
  // Open to everyone, so that only the sandbox can be what hides them.
  ada.sh("chmod 755 ~").check();
  const std::string notes = ada.write("other/notes.txt", "private");
  const auto sleeper = ada.start({"sleep", "98765"});
  const auto expect_hidden = [&](const std::string& probe, const std::string& sight) {
    EXPECT_THAT(bob.sh(probe), Prints(sight));
    const Result seen = inside("echo entered; " + probe);
    EXPECT_THAT(seen.out, AllOf(HasSubstr("entered"), Not(HasSubstr(sight)))) << seen;
  };
  expect_hidden("cat " + notes, "private");
  expect_hidden("ls /home", "bob");
  expect_hidden("getent passwd", "bob");
  expect_hidden("ps -e -o args", "98765");
  expect_hidden("busctl --system list", "org.freedesktop.systemd1");
  expect_hidden("ls /run/systemd /etc/ssh", "sshd_config");
  EXPECT_THAT(inside("hostname; id -un; ls " + ada.home().string()),
              PrintsExactly("agent-myproj\nagent-myproj\nsrc\n"));
  EXPECT_THAT(
      inside("grep -E '^(Cap|NoNew|Seccomp:)' /proc/self/status | tr -d '\\t' | tr -s 0"),
      PrintsExactly("CapInh:0\nCapPrm:0\nCapEff:0\nCapBnd:0\nCapAmb:0\nNoNewPrivs:1\nSeccomp:2\n"));
}

TEST_P(EveryWayIn, TheAgentWritesOnlyItsProjectAndHome) {
  const Change open_places("install -d -m 777 /opt/open /srv/open", "rm -r /opt/open /srv/open");
  EXPECT_THAT(bob.sh("touch /opt/open/a /srv/open/a"), Succeeds());
  EXPECT_THAT(inside("touch /opt/open/b"), FailsWith("Read-only file system"));
  EXPECT_THAT(inside("touch /srv/open/b"), FailsWith("No such file or directory"));
  for (const std::string path :
       {"/new", "/etc/new", "/run/new", "/home/new", "/home/ada/src/new", "/dev/new"}) {
    EXPECT_THAT(inside("touch " + path), FailsWith("Permission denied"));
  }
  EXPECT_THAT(inside("touch ~/mine /tmp/from-agent /var/tmp/x /dev/shm/x " +
                     (agent.project() / "made").string()),
              Succeeds());
  EXPECT_TRUE(fs::exists(agent.project() / "made"));
  EXPECT_FALSE(fs::exists("/tmp/from-agent"));
}

TEST_P(EveryWayIn, HostModeReachesTheInternetButNotTheLan) {
  // The filter drops packets, so a refusal shows as a timeout, which is curl's status 28.
  const std::string fetch = "curl -sS --connect-timeout 1 http://";
  EXPECT_THAT(ada.sh(fetch + "printer.lan.example"), Prints("hello"));
  EXPECT_THAT(inside("curl -sS http://example.org"), Prints("hello"));
  EXPECT_THAT(inside(fetch + "printer.lan.example"), ExitsWith(28));
}

INSTANTIATE_TEST_SUITE_P(Login, EveryWayIn, testing::Values("ssh", "run", "su", "sudo"),
                         [](const auto& way) { return way.param; });

class Login : public testing::Test {
 protected:
  Result sftp(const std::string& commands) const {
    return ada.run({"sftp", "-b", "-", agent.address()}, {.input = commands});
  }

  Person ada{"ada"};
  Agent agent = ada.create("myproj");
};

TEST_F(Login, SftpIsConfinedEvenWhenSshdServesItWithoutAShell) {
  const auto check = [&] {
    const std::string readme = ada.write("src/myproj/README", "text");
    EXPECT_TRUE(eventually([&] { return sftp("get " + readme + " copy"); }, Succeeds()));
    EXPECT_THAT(sftp("put copy " + readme), Succeeds());
    EXPECT_THAT(ada.sh("cat /etc/ssh/sshd_config"), Succeeds());
    EXPECT_THAT(sftp("get /etc/ssh/sshd_config"), FailsWith("not found"));
    EXPECT_THAT(sftp("ls /home"), PrintsThat(HasSubstr("agent-myproj")));
    EXPECT_THAT(sftp("ls /run/dbus"), FailsWith("not found"));
    // The protocol has no status for a read-only filesystem.
    EXPECT_THAT(sftp("put copy /opt/copy"), FailsWith("\"/opt/copy\": Failure"));
  };
  check();
  const Change internal(
      "sed -i.old 's|^Subsystem.*|Subsystem sftp internal-sftp|' /etc/ssh/sshd_config; systemctl "
      "restart ssh",
      "mv /etc/ssh/sshd_config.old /etc/ssh/sshd_config; systemctl reset-failed ssh; systemctl "
      "restart ssh");
  check();
}

TEST_F(Login, CronIsConfined) {
  // Run the way cron runs a job, without waiting for the minute to turn.
  const std::string script = R"(
import ctypes, os
pam = ctypes.CDLL("libpam.so.0", mode=os.RTLD_GLOBAL)
handle = ctypes.c_void_p()
conversation = (ctypes.c_void_p * 2)()
assert pam.pam_start(b"cron", b"agent-myproj", conversation, ctypes.byref(handle)) == 0
assert pam.pam_open_session(handle, 0x8000) == 0
os.system("hostname"))";
  EXPECT_THAT(root().run({"python3", "-c", script}), PrintsExactly("agent-myproj\n"));
}

TEST_F(Login, TheShellRefusesToRunOutsideASandbox) {
  EXPECT_THAT(root().run({"runuser", "-l", "ada", "-c", "echo in"}), Prints("in"));
  EXPECT_THAT(root().run({"runuser", "-l", agent.user(), "-c", "echo in"}),
              FailsWith("only inside its sandbox"));
}

TEST_F(Login, InheritsNeitherVariablesNorDescriptors) {
  const std::string probe = "echo \"[$TOKEN]\"; ls /proc/$$/fd";
  EXPECT_THAT(root().sh("TOKEN=t su ada -c " + quote({probe}) + " 9</"),
              PrintsThat(AllOf(HasSubstr("[t]"), HasSubstr("9"))));
  EXPECT_THAT(root().sh("TOKEN=t su agent-myproj -c " + quote({probe + "; true"}) + " 9</"),
              PrintsExactly("[]\n0\n1\n2\n"));
  EXPECT_THAT(root().sh("su -s /bin/sh agent-myproj -c 'ls /proc/self/fd/9/' 9</"),
              FailsWith("No such file"));
}

TEST_F(Login, SshTakesOnlyTheOwnersKeyAndOnlyFromLoopback) {
  const Person bob("bob");
  bob.create("other");
  const Arguments quiet{"ssh", "-oBatchMode=yes", "-oStrictHostKeyChecking=no"};
  agent
      .sh("mkdir -p ~/.ssh; cat > ~/.ssh/authorized_keys",
          {.input = bob.read(".ssh/agentuser_ed25519.pub")})
      .check();
  EXPECT_THAT(bob.run(concat(quiet, {"agent-other@localhost", "true"})), Succeeds());
  EXPECT_THAT(bob.run(concat(quiet, {agent.address(), "true"})), FailsWith("Permission denied"));
  const Arguments with_key = concat(quiet, {"-i", ada.home() / ".ssh/agentuser_ed25519"});
  EXPECT_THAT(ada.run(concat(with_key, {agent.user() + "@127.0.0.1", "true"})), Succeeds());
  EXPECT_THAT(ada.run(concat(with_key, {agent.user() + "@192.168.50.10", "true"})),
              FailsWith("Permission denied"));
}

TEST_F(Login, NothingIsForwardedIn) {
  EXPECT_THAT(ada.sh("ssh-agent ssh -A agent-myproj@localhost 'echo [$SSH_AUTH_SOCK]; ls /tmp'"),
              PrintsExactly("[]\n"));
  EXPECT_THAT(
      ada.sh("ssh -oExitOnForwardFailure=yes -L 4010:localhost:22 agent-myproj@localhost true"),
      Succeeds());
  EXPECT_THAT(
      ada.sh("ssh -oExitOnForwardFailure=yes -R 4010:localhost:22 agent-myproj@localhost true"),
      FailsWith("forwarding failed"));
}

TEST_F(Login, DebuggersAndCompilersWorkButSetuidAndNamespacesDoNot) {
  EXPECT_THAT(
      agent.sh(
          "echo 'int main(){}' | cc -xc - -o /tmp/a && strace -f /tmp/a 2>&1 | awk 'END {print}'"),
      Prints("exited with 0"));
  for (const std::string probe : {"cp /bin/true t; chmod u+s t", "unshare --user true"}) {
    EXPECT_THAT(ada.sh(probe), Succeeds());
    EXPECT_THAT(agent.sh(probe), FailsWith("Operation not permitted"));
  }
}

TEST_F(Login, AgentsDoNotSeeEachOther) {
  const Agent other = ada.create("other");
  other.sh("touch /tmp/mark /dev/shm/mark; ipcmk -Q; sleep 98765 >/dev/null 2>&1 &").check();
  const std::string probe =
      "ls /tmp /dev/shm /home /home/ada/src; ipcs -q | grep -c 0x; ps -e -o args | grep '[9]8765'; "
      "true";
  EXPECT_THAT(other.run({"bash", "-c", probe}),
              PrintsThat(AllOf(HasSubstr("mark"), HasSubstr("\n1\n"), HasSubstr("8765"))));
  EXPECT_THAT(agent.run({"bash", "-c", probe}),
              PrintsThat(Not(testing::AnyOf(HasSubstr("mark"), HasSubstr("other"),
                                            HasSubstr("\n1\n"), HasSubstr("8765")))));
}

TEST_F(Login, IsAScopeInTheAgentsSliceAndIsLogged) {
  const auto session = agent.start({"sh", "-c", "echo up; sleep 1000"});
  session.wait_for_output("up");
  const std::string scope = agent.status()["logins"][0]["scope"];
  const std::string owner = "agentuser-" + std::to_string(ada.uid());
  EXPECT_THAT(root().run({"systemctl", "show", "-P", "ControlGroup", scope}),
              Prints("/agentuser.slice/" + owner + ".slice/" + owner + "-" +
                     std::to_string(agent.uid()) + ".slice/"));
  agent.ssh({"true"}).check();
  EXPECT_TRUE(eventually([&] { return agent.log().dump(); },
                         AllOf(HasSubstr("login through sshd"), HasSubstr("logout through sshd"))));
}

TEST_F(Login, ManyAtOnceShareOneSandbox) {
  const Result result = ada.sh(
      "seq 20 | xargs -P 20 -I{} agentuser run myproj -- readlink /proc/self/ns/pid | uniq -c");
  EXPECT_THAT(result, PrintsThat(testing::MatchesRegex(" *20 pid:.[0-9]+.\n")));
}

}  // namespace
}  // namespace agentuser::lab
