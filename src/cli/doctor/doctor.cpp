#include "cli/doctor/doctor.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <filesystem>

#include "cli/doctor/policy.h"
#include "cli/doctor/resources.h"
#include "cli/doctor/sshd.h"
#include "lib/base/capture.h"
#include "lib/base/cgroup.h"
#include "lib/base/credentials.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/protocol/error_reply.h"

namespace agentuser::cli::doctor {
namespace {

constexpr std::chrono::seconds kProbeTimeout{30};

/// Turns an error into a failed finding, so that the remaining checks still run.
template <typename Examine>
Finding examine_or_report(const std::string& check, const std::string& remedy,
                          const Examine& examine) {
  try {
    return examine();
  } catch (const Error& error) {
    return failure_from(check, error, remedy);
  }
}

std::string unit_property(const std::string& unit, const std::string& property) {
  const Output output =
      run({.arguments = {"/bin/systemctl", "show", "--value", "--property=" + property, unit}}, {},
          kProbeTimeout);
  if (output.status != 0) throw Error("cannot ask systemd: " + std::string(trim(output.err)));
  return std::string(trim(output.out));
}

Finding examine_cgroups() {
  struct statfs filesystem {};
  if (::statfs("/sys/fs/cgroup", &filesystem) == 0 && filesystem.f_type == CGROUP2_SUPER_MAGIC) {
    return {"cgroups", Health::kOk, "cgroup v2 is in use"};
  }
  return {"cgroups", Health::kFailed, "/sys/fs/cgroup is not cgroup v2",
          "boot with systemd.unified_cgroup_hierarchy=1"};
}

Finding examine_controllers() {
  const Cgroup top("/sys/fs/cgroup");
  std::vector<std::string> missing;
  for (const char* controller : {"memory", "cpu", "pids", "io"}) {
    if (!top.has_controller(controller)) missing.emplace_back(controller);
  }
  if (missing.empty()) return {"limits", Health::kOk, "memory, CPU, tasks and I/O can be limited"};
  return {"limits", Health::kWarning,
          "no limit is enforced for these missing cgroup controllers: " + join(missing, ", "),
          "remove cgroup_disable= from the kernel's command line; in a container, delegate them"};
}

Finding examine_polkit() {
  const std::string state = unit_property("polkit.service", "LoadState");
  if (state == "masked") {
    return {"polkit", Health::kFailed, "polkit is masked", "sudo systemctl unmask polkit.service"};
  }
  if (state != "loaded") {
    return {"polkit", Health::kFailed, "polkit is not installed", "sudo apt install polkitd"};
  }
  if (!path_exists("/usr/share/polkit-1/actions/org.agentuser.policy")) {
    return {"polkit", Health::kFailed, "agentuser's polkit actions are missing",
            "reinstall agentuser"};
  }
  return {"polkit", Health::kOk, "polkit has agentuser's actions"};
}

Finding examine_sockets() {
  struct Socket {
    std::string service;
    const char* path;
    const char* consequence;
  };
  for (const auto& [service, path, consequence] :
       {Socket{"agentuserd", kLoginSocket, "no agent can log in"},
        {"agentuserd-planner", kPlannerSocket, "no agent can be made or started"},
        {"agentuserd-session", kSessionSocket, "`agentuser run` does not work"}}) {
    const std::string unit = service + ".socket";
    if (unit_property(unit, "ActiveState") == "active" && path_exists(path)) continue;
    std::string unmask;
    for (const std::string& masked : {unit, service + ".service"}) {
      if (unit_property(masked, "LoadState") == "masked")
        unmask += "sudo systemctl unmask " + masked + " && ";
    }
    return {"socket", Health::kFailed, fmt::format("{} is not listening, so {}", unit, consequence),
            fmt::format("{}sudo systemctl stop {} && sudo systemctl restart {}", unmask, service,
                        unit)};
  }
  return {"socket", Health::kOk, "agentuserd.socket is listening for logins"};
}

Finding examine_pam() {
  const Output output = run({.arguments = {kKeysProgram, "--check"}}, {}, kProbeTimeout);
  if (output.status != 0) throw from_error_reply({.message = output.err});
  if (!path_exists("/usr/lib/pam.d/agentuser") && !path_exists("/etc/pam.d/agentuser")) {
    return {"pam", Health::kFailed, "the PAM service of `agentuser run` is missing",
            "reinstall agentuser"};
  }
  return {"pam", Health::kOk, "pam_agentuser.so confines logins"};
}

Finding examine_acls(const std::optional<Identity>& user) {
  std::error_code ignored;
  std::vector<std::string> directories{std::filesystem::current_path(ignored)};
  if (user) directories.push_back(user->home);
  for (const auto& directory : directories) {
    if (::getxattr(directory.c_str(), "system.posix_acl_access", nullptr, 0) < 0 &&
        errno == EOPNOTSUPP) {
      return {"acl", Health::kWarning, "the filesystem of " + directory + " has no POSIX ACLs",
              "mount it with ACLs, or create agents there with --share mapped"};
    }
  }
  return {"acl", Health::kOk, "POSIX ACLs work here and in your home"};
}

/// Most workstations need no engine, so a missing one is no warning.
Finding examine_containers() {
  std::vector<std::string> missing;
  for (const auto& [package, program] : {std::pair{"podman", "/usr/bin/podman"},
                                         {"slirp4netns", "/usr/bin/slirp4netns"},
                                         {"aardvark-dns", "/usr/lib/podman/aardvark-dns"},
                                         {"iptables", "/usr/sbin/iptables"},
                                         {"docker-compose", "/usr/bin/docker-compose"}}) {
    if (!path_exists(program)) missing.emplace_back(package);
  }
  return {"containers", Health::kOk,
          missing.empty() ? "agents with --root containers have an engine"
                          : "for --root containers, run here or in the agent: sudo apt install " +
                                join(missing, " ")};
}

Finding examine_timer() {
  if (unit_property("agentuserd.timer", "ActiveState") == "active") {
    return {"timer", Health::kOk, "agentuserd.timer is running"};
  }
  return {"timer", Health::kWarning,
          "agentuserd.timer is stopped, so agents expire only while the daemon runs",
          "sudo systemctl enable --now agentuserd.timer"};
}

Finding permission_finding(const Error& error, const std::optional<Identity>& user, bool with_fix) {
  const std::string join_group = "sudo usermod -aG " + std::string(kOwnerGroup) + " " +
                                 shell_quote(user ? user->name : "USER") + ", then log in again";
  if (error.kind() == ErrorKind::kDenied) return failure_from("permission", error, join_group);
  // Only --fix needs an administrator. Without it, joining the owners' group is enough.
  return {"permission", Health::kFailed, "you need an administrator's password for this",
          with_fix ? error.next_step() : join_group};
}

void add_daemon_findings(std::vector<Finding>& findings, const CheckReply& reply) {
  findings.push_back({"daemon", Health::kOk, "agentuserd answers"});
  findings.push_back({"permission", Health::kOk, "you may use agentuser"});
  if (reply.enforceable.ip_filter) {
    findings.push_back({"ip-filter", Health::kOk, "IPAddressDeny= is enforced"});
  } else {
    findings.push_back({"ip-filter", Health::kFailed, "systemd cannot enforce IPAddressDeny= here",
                        "use a kernel with CONFIG_CGROUP_BPF; in a container, allow bpf()"});
  }
  if (!reply.enforceable.disk) {
    findings.push_back({"disk", Health::kWarning, "limits.disk cannot be enforced here",
                        "turn on user quotas for /var/lib/agentuser, or load the module loop"});
  }
  if (reply.low_space.empty())
    findings.push_back({"space", Health::kOk, "no agent is filling a filesystem"});
  for (const Problem& problem : reply.low_space)
    findings.push_back({"space", Health::kFailed, problem.problem, problem.remedy});
  if (reply.problems.empty())
    findings.push_back({"leftovers", Health::kOk, "nothing is left over"});
  for (const auto& [problem, remedy, fixed] : reply.problems) {
    if (fixed) {
      findings.push_back({"leftovers", Health::kOk, "fixed: " + problem});
    } else {
      findings.push_back({"leftovers", Health::kFailed, problem, remedy});
    }
  }
}

void examine_daemon(std::vector<Finding>& findings, const std::function<CheckReply()>& ask_daemon,
                    const std::optional<Identity>& user, bool with_fix) {
  try {
    add_daemon_findings(findings, ask_daemon());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kDenied || error.kind() == ErrorKind::kNeedsPassword) {
      findings.push_back({"daemon", Health::kOk, "agentuserd answers"});
      findings.push_back(permission_finding(error, user, with_fix));
      return;
    }
    findings.push_back(examine_or_report("daemon", "sudo systemctl start dbus", [&error] {
      const bool masked = unit_property("agentuserd.service", "LoadState") == "masked";
      return Finding{"daemon", Health::kFailed, error.what(),
                     masked ? "sudo systemctl unmask agentuserd.service"
                            : "sudo journalctl -u agentuserd.service"};
    }));
  }
}

}  // namespace

Finding examine_systemd() {
  // sd_booted() makes the same test.
  if (path_exists("/run/systemd/system")) return {"systemd", Health::kOk, "systemd is running"};
  if (path_exists(kEnvironmentFile)) {
    return {"systemd", Health::kFailed, "this is an agent's sandbox, where agentuser does not work",
            "run the command outside, as the owner"};
  }
  return {"systemd", Health::kFailed, "this machine is not running systemd, which agentuser needs",
          "use a workstation or virtual machine that boots with systemd"};
}

std::vector<Finding> examine_workstation(const std::function<CheckReply()>& ask_daemon,
                                         bool with_fix) {
  std::vector<Finding> findings{examine_systemd()};
  if (findings[0].health == Health::kFailed) return findings;
  const auto user = find_user(::getuid());
  findings.push_back(examine_cgroups());
  findings.push_back(examine_controllers());
  findings.push_back(examine_or_report("polkit", "sudo systemctl start dbus", examine_polkit));
  examine_daemon(findings, ask_daemon, user, with_fix);
  findings.push_back(examine_or_report("socket", "sudo systemctl start dbus", examine_sockets));
  findings.push_back(examine_or_report("timer", "sudo systemctl start dbus", examine_timer));
  findings.push_back(examine_or_report("pam", "reinstall agentuser", examine_pam));
  const auto sshd = examine_sshd();
  findings.insert(findings.end(), sshd.begin(), sshd.end());
  findings.push_back(examine_or_report("ssh", "correct ssh's configuration", examine_ssh_client));
  findings.push_back(examine_acls(user));
  findings.push_back(examine_containers());
  std::ranges::move(examine_resources(), std::back_inserter(findings));
  const auto policy = examine_installed_policy();
  findings.insert(findings.end(), policy.begin(), policy.end());
  return findings;
}

}  // namespace agentuser::cli::doctor
