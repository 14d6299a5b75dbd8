#include "support/workstation.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <utility>

namespace agentuser::lab {
namespace {

Result remove_workstation(const std::string& name) {
  return root().sh("name=" + quote({name}) + R"(
    if systemctl --quiet is-active "lab-workstation-$name"; then systemctl stop "lab-workstation-$name"; fi
    rm -rf "/srv/.workstations/$name")");
}

}  // namespace

Workstation::Workstation(std::string name) : name_(std::move(name)) {
  static int count = 0;
  number_ = std::to_string(++count);
  remove_workstation(name_).check();
  root()
      .sh("[ -e .ssh/id_ed25519 ] || ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519")
      .check();
  root()
      .run({"systemd-run", "--unit=lab-workstation-" + name_, "--collect", "--service-type=notify",
            "-pDelegate=yes", "-pPrivateMounts=yes", "-pKillSignal=SIGKILL", "-pTasksMax=infinity",
            "/lab/guest/boot-another", name_, number_})
      .check();
  init_ = root().run({"machinectl", "show", "--value", "--property=Leader", name_}).text();
  sh("ip address add " + address() + "/30 dev uplink; ip link set uplink up").check();
  root()
      .sh("number=" + number_ + R"sh(
        ip address add "172.16.$number.1/30" dev "peer$number"
        ip link set "peer$number" up
        echo "172.16.$number.2 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >>.ssh/known_hosts)sh")
      .check();
}

Workstation::~Workstation() {
  const auto removed = remove_workstation(name_);
  EXPECT_TRUE(removed.ok()) << removed;
}

Result Workstation::sh(const std::string& script, const Options& options) const {
  // The scope makes the script one of that workstation's own processes.
  const Arguments enter{"nsenter", "--target",    init_,     "--all",  "--root",
                        "--wd",    "systemd-run", "--scope", "--quiet"};
  return root().run(concat(enter, bash(script)), options);
}

Result Workstation::sh_as(const std::string& user, const std::string& script,
                          const Options& options) const {
  const Arguments become{"setpriv", "--reuid",       user,         "--regid",
                         user,      "--init-groups", "--reset-env"};
  return sh(quote(concat(become, bash("cd\n" + script))), options);
}

std::string Workstation::address() const { return "172.16." + number_ + ".2"; }

fs::path package_file() {
  for (const auto& entry : fs::directory_iterator("/lab/packages")) {
    if (entry.path().filename().string().starts_with("agentuser_")) return entry.path();
  }
  throw std::runtime_error(
      "this test needs the package; try: tests/lab/lab install NAME build/packages/*.deb");
}

}  // namespace agentuser::lab
