// Debian's larger servers, installed and started inside as their own instructions say.
#include "root/layer.h"

namespace agentuser::lab {
namespace {

TEST(Services, MariadbAndRedisRun) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  ASSERT_THAT(agent.sh("sudo apt-get install -y mariadb-server redis-server", kPatient),
              Succeeds());
  ASSERT_THAT(agent.sh("sudo systemctl enable --now mariadb redis-server.service"), Succeeds());
  EXPECT_THAT(agent.sh("sudo mariadb -Ne 'select 6 * 7'; redis-cli ping"),
              PrintsExactly("42\nPONG\n"));
}

TEST(Services, ALocaleOutlastsARebuild) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--root", "packages"});
  agent
      .sh("sudo apt-get install -y locales; echo 'de_CH.UTF-8 UTF-8' | sudo tee -a /etc/locale.gen;"
          "sudo locale-gen")
      .check();
  install_on_workstation(1);
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.sh("locale -a"), Prints("de_CH"));
}

}  // namespace
}  // namespace agentuser::lab
