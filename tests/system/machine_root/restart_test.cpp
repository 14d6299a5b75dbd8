// A layer through a reboot and a power cut, which follow BeforeReboot and AfterReboot.
#include "root/layer.h"

namespace agentuser::lab {
namespace {

TEST(BeforeReboot, ALibraryIsInstalled) {
  root().sh("useradd --create-home --shell /bin/bash --groups agentuser grace").check();
  const User grace("grace");
  const Agent agent(grace, "lasting", grace.write("lasting/json.c", kJsonProgram).parent_path());
  grace.agentuser({"create", "lasting", "lasting", "--root", "packages"}).check();
  EXPECT_THAT(agent.sh("sudo apt-get install -y libjansson-dev", kPatient), Succeeds());
}

void expect_library() {
  const User grace("grace");
  const Agent agent(grace, "lasting", grace.home() / "lasting");
  EXPECT_THAT(agent.ssh(bash(kBuildAndRun), kPatient), PrintsExactly(kBuilt));
}

TEST(AfterReboot, TheLibraryIsThere) { expect_library(); }
TEST(AfterPowerCut, TheLibraryIsThere) { expect_library(); }

}  // namespace
}  // namespace agentuser::lab
