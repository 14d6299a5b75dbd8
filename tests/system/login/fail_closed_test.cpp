// With a part broken, no agent gets in, and people do.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

class Broken : public testing::Test {
 protected:
  void SetUp() override {
    // Ada's own account takes the same key. `usermod` unlocks it for an sshd without PAM.
    ada.sh("cp .ssh/agentuser_ed25519.pub .ssh/authorized_keys").check();
    root().run({"usermod", "-p", "*", "ada"}).check();
    agent.sh("(while :; do echo served | nc -lN 127.0.0.1 4020; done) >/dev/null 2>&1 &").check();
    EXPECT_THAT(agent.ssh({"echo", "shell"}), Prints("shell"));
    EXPECT_THAT(sftp(agent.address()), Succeeds());
    EXPECT_TRUE(eventually([&] { return forward(agent.address(), 4020); }, Prints("served")));
  }

  Result ssh(const std::string& program, const Arguments& arguments,
             const std::string& input = {}) const {
    return ada.run(concat({program, "-oBatchMode=yes", "-oStrictHostKeyChecking=no", "-i",
                           ".ssh/agentuser_ed25519"},
                          arguments),
                   {.input = input});
  }
  Result sftp(const std::string& address) const {
    return ssh("sftp", {"-b", "-", address}, "ls /\n");
  }
  Result forward(const std::string& address, int port) const {
    return ssh("ssh", {"-W", "127.0.0.1:" + std::to_string(port), address});
  }

  /// How sshd's refusal reaches a shell, sftp and a forward.
  struct Refusal {
    ResultMatcher shell;
    ResultMatcher sftp;
    ResultMatcher forward;
  };

  static Refusal key_is_refused() {
    const auto denied = FailsWith("Permission denied (publickey");
    return {denied, denied, denied};
  }

  /// When PAM refuses the session, sshd ends a shell with status 254 and forbids forwards.
  static Refusal session_is_refused(const std::string& message, const std::string& sftp_error) {
    return {testing::AllOf(ExitsWith(254), FailsWith(message)), FailsWith(sftp_error),
            FailsWith("administratively prohibited")};
  }

  void expect_only_people_to_log_in_by_ssh(const Refusal& refusal) const {
    const Result shell = agent.ssh({"echo", "got-a-shell"});
    EXPECT_THAT(shell, refusal.shell);
    EXPECT_EQ(shell.out.find("got-a-shell"), std::string::npos);
    EXPECT_THAT(sftp(agent.address()), refusal.sftp);
    // Port 22 is what an unconfined forward would reach, and 4020 a confined one.
    for (const int port : {22, 4020}) EXPECT_THAT(forward(agent.address(), port), refusal.forward);
    EXPECT_THAT(ssh("ssh", {"ada@localhost", "id -un"}), Prints("ada"));
    EXPECT_THAT(sftp("ada@localhost"), Succeeds());
    EXPECT_THAT(forward("ada@localhost", 22), Prints("SSH-2.0"));
  }

  void expect_only_people_to_log_in_by_su(const std::string& pam_error) const {
    const auto ways = [](const std::string& user) {
      return std::vector<Arguments>{{"su", "-s", "/bin/sh", user, "-c", "echo got-in"},
                                    {"sudo", "-u", user, "echo", "got-in"}};
    };
    for (const auto& way : ways("ada")) EXPECT_THAT(root().run(way), Prints("got-in"));
    for (const auto& way : ways(agent.user())) {
      EXPECT_THAT(root().run(way), FailsWith("session: " + pam_error));
    }
    EXPECT_THAT(agent.run({"true"}), ExitsWith(125));
  }

  static constexpr auto kRestartSshd = "; systemctl reset-failed ssh; systemctl restart ssh";

  Person ada{"ada"};
  Agent agent = ada.create("myproj", {"--set", "network.publish=none"});
};

TEST_F(Broken, DaemonMasked) {
  const Change masked("systemctl mask --now agentuserd.service",
                      "systemctl unmask agentuserd.service; systemctl reset-failed; systemctl "
                      "restart agentuserd.socket");
  // sftp takes the module's message for the start of a packet.
  expect_only_people_to_log_in_by_ssh(
      session_is_refused("agentuserd does not answer", "Received message too long"));
  expect_only_people_to_log_in_by_su("Permission denied");
}

TEST_F(Broken, ModuleMissing) {
  const std::string module = root().sh("ls /lib/*/security/pam_agentuser.so").text();
  const Change missing("mv " + module + " /root/module", "mv /root/module " + module);
  expect_only_people_to_log_in_by_ssh(key_is_refused());
  expect_only_people_to_log_in_by_su("Authentication failure");
}

TEST_F(Broken, MarkerMissing) {
  const std::string marker = "/var/lib/agentuser/markers/" + std::to_string(agent.uid());
  const Change missing("mv " + marker + " /root/marker", "mv /root/marker " + marker);
  expect_only_people_to_log_in_by_ssh(session_is_refused("", "Connection closed"));
  expect_only_people_to_log_in_by_su("Authentication failure");
}

TEST_F(Broken, SshdWithoutPam) {
  const std::string file = "/etc/ssh/sshd_config.d/00-test.conf";
  const Change no_pam("echo 'UsePAM no' > " + file + kRestartSshd, "rm " + file + kRestartSshd);
  expect_only_people_to_log_in_by_ssh(key_is_refused());
}

TEST_F(Broken, SshdsStackLeavesTheModuleOut) {
  const Change left_out("sed -i.old '/common-session/d' /etc/pam.d/sshd",
                        "mv /etc/pam.d/sshd.old /etc/pam.d/sshd");
  expect_only_people_to_log_in_by_ssh(key_is_refused());
}

}  // namespace
}  // namespace agentuser::lab
