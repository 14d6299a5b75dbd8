// The README's `sudo scripts/install`, on a workstation that has never had agentuser.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The first source is the repository that scripts/test made. The second is a third party's that
/// has gone away, which must not stop the installation.
void use_the_labs_apt_repository() {
  root().write("/etc/apt/sources.list", "");
  root().write("/etc/apt/sources.list.d/lab.sources",
               "Types: deb\nURIs: http://www.example.org/files/apt\nSuites: ./\nTrusted: yes\n");
  root().write("/etc/apt/sources.list.d/gone.list",
               "deb http://www.example.org/files/gone stable main\n");
}

TEST(Install, RefusesToRunWithoutRoot) {
  const User nobody("nobody");
  EXPECT_THAT(nobody.run({fs::path(kSource) / "scripts/install"}, {.cwd = "/"}),
              FailsWith("needs root"));
}

TEST(Install, BuildsFromTheWorkstationsAptSourcesAndLeavesAWorkingAgentuser) {
  use_the_labs_apt_repository();
  ASSERT_THAT(root().run({"dpkg", "--status", "agentuser"}), FailsWith("is not installed"));
  const Person ada("ada", {"sudo"});
  root().write("/etc/sudoers.d/ada", "ada ALL=(ALL) NOPASSWD: ALL\n", 0440);
  const fs::path checkout = ada.mkdir("agentuser");
  root()
      .sh("tar -c -C /lab/source --exclude=./.git --exclude=./build . | tar -x; chown -R ada: .",
          {.cwd = checkout})
      .check();

  const Result install = ada.run({"sudo", "scripts/install"}, {.cwd = checkout, .timeout = 35min});
  ASSERT_THAT(install, PrintsThat(testing::ContainsRegex("ok +pam +pam_")));

  EXPECT_THAT(ada.agentuser({"doctor"}), Succeeds());
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(agent.run({"whoami"}), PrintsExactly("agent-myproj\n"));
  EXPECT_THAT(ada.agentuser({"destroy", "myproj"}), Succeeds());
  EXPECT_THAT(root().run({"id", agent.user()}), FailsWith("no such user"));

  // The lab's workstation has Cockpit. The build's dependencies stay in the chroot, which is gone.
  const std::string installed = root().run({"dpkg-query", "--show"}).text();
  EXPECT_THAT(installed, HasSubstr("cockpit-agentuser"));
  EXPECT_THAT(installed, Not(HasSubstr("libsdbus-c++-dev")));
  EXPECT_THAT(root().run({"ls", "-A", "/var/cache/agentuser-lab"}), PrintsExactly(""));
  EXPECT_THAT(ada.run({"rm", "-r", checkout / "build"}), Succeeds());
}

}  // namespace
}  // namespace agentuser::lab
