// Installing, upgrading and removing, each on a workstation that has never had agentuser.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;

/// All that decides how anybody logs in.
constexpr auto kLoginConfiguration = R"(
  find /etc/pam.d /etc/ssh /var/lib/pam ! -type d ! -path /var/lib/pam/seen | sort | xargs sha256sum
  sshd -T
  ssh -G agent-myproj@localhost </dev/null)";

class Package : public testing::Test {
 protected:
  Package() {
    machine.sh("useradd --create-home --key HOME_MODE=0700 --shell /bin/bash ada").check();
    as_ada(R"sh(
      mkdir -p .ssh src/myproj
      ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
      cp .ssh/id_ed25519.pub .ssh/authorized_keys
      echo "localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >.ssh/known_hosts)sh")
        .check();
  }

  Result as_ada(const std::string& script) const { return machine.sh_as("ada", script); }
  Result dpkg(const std::string& arguments) const {
    return machine.sh("DEBIAN_FRONTEND=noninteractive dpkg " + arguments);
  }
  Result install() const { return dpkg("--install " + package_file().string()); }

  void create_agent() const {
    machine.sh("adduser ada agentuser").check();
    as_ada("cd src/myproj; agentuser create myproj").check();
  }

  /// Leaves a login running, and returns the workstation's pid of its command.
  [[nodiscard]] std::string start_login() const {
    as_ada("ssh agent-myproj@localhost sleep 1000 </dev/null &>/dev/null &").check();
    const auto find = [&] { return machine.sh("pgrep -u agent-myproj -x sleep"); };
    EXPECT_TRUE(eventually(find, Succeeds()));
    return find().text();
  }

  Workstation machine{"fresh"};
};

TEST_F(Package, WorksAsSoonAsItIsInstalled) {
  const auto installed = install();
  ASSERT_THAT(installed, Succeeds());
  EXPECT_EQ(installed.err.find("rror"), std::string::npos) << installed;
  create_agent();
  EXPECT_THAT(as_ada("ssh agent-myproj@localhost whoami"), PrintsExactly("agent-myproj\n"));
  EXPECT_THAT(as_ada("ssh localhost whoami"), PrintsExactly("ada\n"));
  EXPECT_THAT(machine.sh("systemctl is-enabled agentuserd.{socket,timer}"),
              PrintsExactly("enabled\nenabled\n"));
  EXPECT_THAT(as_ada("agentuser --version"),
              Prints(machine.sh("dpkg-query -Wf '${Version}' agentuser").text()));
  EXPECT_THAT(as_ada("man -w agentuser"), Prints("man1/agentuser.1"));
}

TEST_F(Package, AnUpgradeRestartsTheDaemonAndKeepsLogins) {
  install().check();
  create_agent();
  const auto login = start_login();
  const auto daemon = [&] {
    return machine.sh("systemctl show --value -p InvocationID agentuserd").text();
  };
  const auto old_daemon = daemon();

  ASSERT_THAT(install(), Succeeds());
  EXPECT_NE(daemon(), old_daemon);
  EXPECT_THAT(machine.sh("pgrep -u agent-myproj -x sleep"), PrintsExactly(login + '\n'));
  // The next login joins the sandbox that the old daemon started.
  EXPECT_THAT(as_ada("ssh agent-myproj@localhost pgrep -cx sleep"), PrintsExactly("1\n"));
}

TEST_F(Package, RemovalLeavesLoginsAsTheyWere) {
  const auto before = machine.sh(kLoginConfiguration).text();
  install().check();
  create_agent();
  EXPECT_NE(machine.sh(kLoginConfiguration).text(), before);

  ASSERT_THAT(dpkg("--remove agentuser"), Succeeds());
  EXPECT_EQ(machine.sh(kLoginConfiguration).text(), before);
  EXPECT_THAT(as_ada("ssh localhost whoami"), PrintsExactly("ada\n"));
  EXPECT_THAT(machine.sh("su - ada -c whoami"), PrintsExactly("ada\n"));

  ASSERT_THAT(dpkg("--purge agentuser"), Succeeds());
  EXPECT_EQ(machine.sh(kLoginConfiguration).text(), before);
}

TEST_F(Package, RemovalEndsAgentsAndLocksThemOut) {
  install().check();
  create_agent();
  // A key of the agent's own choosing, which sshd would read once it has lost the drop-in.
  as_ada(
      "ssh agent-myproj@localhost 'mkdir -p ~/.ssh; cat >~/.ssh/authorized_keys' "
      "<.ssh/id_ed25519.pub")
      .check();
  EXPECT_THAT(machine.sh("su - agent-myproj -c whoami"), PrintsExactly("agent-myproj\n"));
  const auto login = start_login();
  as_ada("agentuser freeze myproj").check();

  ASSERT_THAT(dpkg("--remove agentuser"), Succeeds());
  EXPECT_TRUE(
      eventually([&] { return machine.sh("ls /proc/" + login); }, FailsWith("No such file")));
  EXPECT_THAT(machine.sh("systemctl list-units --plain --no-legend --state=active 'agentuser*'"),
              PrintsExactly(""));
  EXPECT_THAT(as_ada("ssh -o BatchMode=yes -i .ssh/id_ed25519 -i .ssh/agentuser_ed25519 "
                     "agent-myproj@localhost true"),
              FailsWith("Permission denied"));
  EXPECT_THAT(machine.sh("su - agent-myproj -c whoami"),
              FailsWith(machine.sh("getent passwd agent-myproj | cut -d: -f7").text()));
}

TEST_F(Package, AgentsOutliveAPurge) {
  install().check();
  create_agent();
  as_ada("ssh agent-myproj@localhost 'echo kept >~/notes; echo work >file'").check();

  EXPECT_THAT(dpkg("--purge agentuser"), PrintsThat(HasSubstr("kept in /var/lib/agentuser")));
  install().check();
  EXPECT_THAT(as_ada("ssh agent-myproj@localhost 'cat ~/notes'"), PrintsExactly("kept\n"));
  EXPECT_THAT(as_ada("agentuser destroy myproj >&2; stat -c %U src/myproj/file"),
              PrintsExactly("ada\n"));
}

// scripts/test makes the archive, from `cmake --install` with DESTDIR.
TEST_F(Package, TheDocumentedStepsActivateAPlainInstallation) {
  machine
      .sh("tar -x -C / --keep-directory-symlink --no-overwrite-dir -f "
          "/lab/packages/cmake-install.tar")
      .check();
  const auto steps = root().sh(
      R"(sed -n '/^sudo cmake --install/,/^```/s/^sudo //p' docs/install.md | tail -n +2)",
      {.cwd = kSource});
  ASSERT_THAT(steps, Prints("pam-auth-update"));
  ASSERT_THAT(machine.sh("export DEBIAN_FRONTEND=noninteractive\n" + steps.out), Succeeds());
  create_agent();
  EXPECT_THAT(as_ada("ssh agent-myproj@localhost whoami"), PrintsExactly("agent-myproj\n"));
  EXPECT_THAT(as_ada("agentuser run myproj -- whoami"), PrintsExactly("agent-myproj\n"));
}

}  // namespace
}  // namespace agentuser::lab
