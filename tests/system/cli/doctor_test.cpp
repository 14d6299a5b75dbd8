// Each check is seen to pass, to fail when its part is broken, and to give a remedy.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

/// "STATUS: MESSAGE; REMEDY" for each finding of that name.
std::string finding_in(const Result& doctor, const std::string& name) {
  const Json report = Json::parse(doctor.out);
  EXPECT_EQ(doctor.status, report.at("ok") == true ? 0 : 1) << doctor;
  std::string text;
  for (const Json& check : report.at("checks")) {
    if (check.at("name") != name) continue;
    text += check.at("status").get<std::string>() + ": " + check.at("message").get<std::string>();
    text += check.at("remedy").is_null() ? "\n" : "; " + check.at("remedy").get<std::string>();
  }
  return text;
}

class Doctor : public testing::Test {
 protected:
  [[nodiscard]] std::string finding(const std::string& name, const Options& options = {}) const {
    return finding_in(ada.agentuser({"doctor", "--json"}, options), name);
  }

  /// The finding while the workstation is changed.
  [[nodiscard]] std::string finding_with(const std::string& name, const std::string& make,
                                         const std::string& undo) const {
    const Change change(make, undo);
    return finding(name);
  }

  [[nodiscard]] std::string finding_without(const std::string& name,
                                            const std::string& file) const {
    return finding_with(name, "mv " + file + " /root/aside", "mv /root/aside " + file);
  }

  [[nodiscard]] std::string sshd_with(const std::string& line) const {
    const std::string file = "/etc/ssh/sshd_config.d/00-test.conf";
    return finding_with("sshd", "echo '" + line + "' >" + file, "rm " + file);
  }

  Person ada{"ada"};
};

auto FailedWith(const std::string& text) { return AllOf(StartsWith("failed"), HasSubstr(text)); }
auto WarnedOf(const std::string& text) { return AllOf(StartsWith("warning"), HasSubstr(text)); }

TEST_F(Doctor, PassesOnAFreshWorkstationWithoutRoot) {
  const Result doctor = ada.agentuser({"doctor", "--json"});
  EXPECT_THAT(doctor, Succeeds());
  for (const char* name : {"systemd", "cgroups", "polkit", "daemon", "permission", "ip-filter",
                           "leftovers", "socket", "pam", "sshd", "ssh", "acl", "policy"}) {
    EXPECT_THAT(finding_in(doctor, name), StartsWith("ok")) << name;
  }
  EXPECT_THAT(ada.agentuser({"doctor"}), PrintsThat(testing::ContainsRegex("ok +pam +pam_")));
}

TEST_F(Doctor, ChecksCgroupsAndTheirControllers) {
  const auto with_controllers = [](const std::string& names) {
    return root().run({"unshare", "--mount", "sh", "-ec",
                       "mount -t tmpfs none /sys/fs/cgroup; echo " + names +
                           " >/sys/fs/cgroup/cgroup.controllers; agentuser doctor --json"});
  };
  const Result partial = with_controllers("cpu io");
  EXPECT_THAT(finding_in(partial, "cgroups"), FailedWith("unified_cgroup_hierarchy"));
  EXPECT_THAT(finding_in(partial, "limits"), WarnedOf("memory, pids"));
  EXPECT_THAT(finding_in(with_controllers("cpu memory pids io"), "limits"), StartsWith("ok"));
}

TEST_F(Doctor, ChecksTheAddressFilter) {
  // The daemon learns that filters work from the one on its own unit.
  EXPECT_THAT(finding_with("ip-filter",
                           "mkdir /run/systemd/system/agentuserd.service.d; cd $_; "
                           "printf '[Service]\\nIPAddressDeny=\\n' >test.conf; "
                           "systemctl daemon-reload; systemctl stop agentuserd",
                           "rm -r /run/systemd/system/agentuserd.service.d; "
                           "systemctl daemon-reload; systemctl stop agentuserd"),
              FailedWith("BPF"));
}

TEST_F(Doctor, ChecksPolkitAndPermission) {
  const Person guest{"guest", {}};
  EXPECT_THAT(finding_in(guest.agentuser({"doctor", "--json"}), "permission"),
              FailedWith("usermod -aG agentuser guest"));
  EXPECT_THAT(finding_with("polkit", "systemctl mask --runtime polkit",
                           "systemctl unmask --runtime polkit"),
              FailedWith("unmask polkit"));
}

TEST_F(Doctor, ChecksTheDaemonAndItsSocket) {
  EXPECT_THAT(finding_with("daemon", "systemctl mask --runtime --now agentuserd.service",
                           "systemctl unmask --runtime agentuserd.service"),
              FailedWith("unmask agentuserd.service"));
  const Change removed("rm /run/agentuser/login.socket",
                       "systemctl stop agentuserd; systemctl restart agentuserd.socket");
  EXPECT_THAT(finding("socket"), FailedWith("restart agentuserd.socket"));
}

TEST_F(Doctor, ChecksPam) {
  const std::string module = root().sh("echo /usr/lib/*/security/pam_agentuser.so").text();
  EXPECT_THAT(finding_without("pam", module), FailedWith("pam_agentuser.so is missing; reinstall"));
  EXPECT_THAT(finding_with("pam", "sed -i.saved /pam_agentuser/d /etc/pam.d/common-session",
                           "mv /etc/pam.d/common-session{.saved,}"),
              FailedWith("; sudo pam-auth-update"));
  EXPECT_THAT(finding_without("pam", "/usr/lib/pam.d/agentuser"), FailedWith("agentuser run"));
}

TEST_F(Doctor, ChecksSshdAndSsh) {
  EXPECT_THAT(finding_without("sshd", "/usr/sbin/sshd"), WarnedOf("install openssh-server"));
  EXPECT_THAT(finding_with("sshd", "systemctl stop ssh", "systemctl start ssh"),
              WarnedOf("enable --now ssh"));
  EXPECT_THAT(finding_without("sshd", "/etc/ssh/sshd_config.d/agentuser.conf"),
              FailedWith("Include"));
  EXPECT_THAT(sshd_with("UsePAM no"), FailedWith("UsePAM yes` at /etc/ssh/sshd_config.d/00-test"));
  EXPECT_THAT(finding_without("ssh", "/etc/ssh/ssh_config.d/agentuser.conf"), WarnedOf("Include"));
}

TEST_F(Doctor, AgreesWithSshdAboutAccessLists) {
  const Agent agent = ada.create("listed");
  for (const std::string line : {"AllowUsers ada", "AllowUsers ada agent-*", "AllowGroups sudo",
                                 "AllowGroups agentuser-agents", "DenyUsers agent-*",
                                 "DenyGroups agentuser-*", "DenyUsers root"}) {
    const Change change("echo '" + line +
                            "' >/etc/ssh/sshd_config.d/00-test.conf; "
                            "systemctl reset-failed ssh; systemctl restart ssh",
                        "rm /etc/ssh/sshd_config.d/00-test.conf; systemctl restart ssh");
    EXPECT_THAT(finding("sshd"), StartsWith(agent.ssh({"true"}).ok() ? "ok" : "failed")) << line;
  }
}

TEST_F(Doctor, GivesTheCommandForAnotherPort) {
  const Change moved(
      "echo 'Port 2222' >/etc/ssh/sshd_config.d/00-test.conf; systemctl reset-failed ssh; "
      "systemctl restart ssh",
      "rm /etc/ssh/sshd_config.d/00-test.conf; systemctl restart ssh");
  EXPECT_THAT(finding("sshd"), WarnedOf("ssh -p 2222"));
  EXPECT_THAT(ada.agentuser({"create", "moved", ada.mkdir("moved")}),
              Prints("ssh -p 2222 agent-moved@localhost"));
  EXPECT_THAT(ada.run({"ssh", "-p", "2222", "agent-moved@localhost", "true"}), Succeeds());
}

TEST_F(Doctor, ChecksAcls) {
  const Change ramfs("mkdir /srv/ram; mount -t ramfs none /srv/ram",
                     "umount /srv/ram; rmdir /srv/ram");
  EXPECT_THAT(finding("acl", {.cwd = "/srv/ram"}), WarnedOf("/srv/ram has no POSIX ACLs"));
}

TEST_F(Doctor, ChecksThePolicyInstalledOrNot) {
  const std::string file = "/etc/agentuser/policy.d/test.toml";
  EXPECT_THAT(finding_with("policy", "printf '[ceiling]\\nagnets = 1' >" + file, "rm " + file),
              FailedWith("test.toml:2"));
  ada.write("good.toml", "[ceiling]\nagents = 3\n");
  ada.write("bad.toml", "[ceiling]\nagents = 'many'\n");
  EXPECT_THAT(ada.agentuser({"doctor", "--policy", "good.toml"}), Prints("valid"));
  EXPECT_THAT(ada.agentuser({"doctor", "--policy", "bad.toml"}), FailsWith("bad.toml:2"));
}

TEST_F(Doctor, FindsAndMendsLeftovers) {
  root().sh("echo agent-lost >/var/lib/agentuser/markers/99990").check();
  EXPECT_THAT(finding("leftovers"), FailedWith("--fix"));
  EXPECT_THAT(root().agentuser({"doctor", "--fix"}), Prints("fixed: "));
  EXPECT_THAT(finding("leftovers"), StartsWith("ok"));
}

TEST_F(Doctor, NamesHowManySshLoginsMayBeginAtOnce) {
  const std::string file = "/etc/ssh/sshd_config.d/00-test.conf";
  EXPECT_THAT(finding("ssh-logins"), AllOf(HasSubstr("past 10 logins"), HasSubstr("MaxStartups")));
  EXPECT_THAT(finding_with("ssh-logins", "echo MaxStartups 60:30:100 >" + file, "rm " + file),
              HasSubstr("past 60 logins"));
}

}  // namespace
}  // namespace agentuser::lab
