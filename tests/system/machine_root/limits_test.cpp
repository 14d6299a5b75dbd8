// Root inside, and its private ids, are under the agent's limits.
#include "root/layer.h"

namespace agentuser::lab {
namespace {

TEST(RootsLimits, HoldForEveryIdAtBothLevels) {
  for (const char* level : {"packages", "containers"}) {
    SCOPED_TRACE(level);
    const Person ada("ada");
    const Agent agent = ada.create(
        "site", {"--root", level, "--disk", "256M", "--tasks", "60", "--memory", "300M"});
    agent.sh("sudo install -d -o www-data /usr/web /var/web").check();
    const auto as_web = [&](const std::string& script) {
      return agent.run(concat({"sudo", "-u", "www-data"}, bash(script)), kPatient);
    };
    const std::string write = "dd if=/dev/zero bs=1M count=100 status=none of=";
    EXPECT_THAT(as_web(write + "/usr/web/file"), Succeeds());
    EXPECT_THAT(as_web(write + "/var/web/file"), FailsWith("No space left on device"));
    EXPECT_THAT(as_web("perl -e 'for (1 .. 100) { defined(my $child = fork) or die qq($_: $!);"
                       "sleep 2, exit unless $child }'"),
                FailsWith("Resource temporarily unavailable"));
    EXPECT_THAT(as_web("dd if=/dev/zero of=/dev/null bs=100M count=1"), Succeeds());
    EXPECT_THAT(as_web("dd if=/dev/zero of=/dev/null bs=400M count=1"), ExitsWith(128 + SIGKILL));
    EXPECT_THAT(ada.agentuser({"modify", "site", "--reset-root"}), Succeeds());
    EXPECT_THAT(agent.sh("sudo " + write + "/var/file"), Succeeds());
  }
}

TEST(RootsLimits, ALayerJoinsAnImageThatIsNearlyFull) {
  const Person ada("ada");
  const PolicyFile policy("ceiling.disk = '1G'");
  const Agent agent = ada.create("site", {"--disk", "1G"});
  agent.sh("fallocate -l 830M ~/large").check();
  ada.agentuser({"modify", "site", "--root", "packages"}).check();
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.sh("sudo fallocate -l 10M /var/file", kPatient), Succeeds());
  EXPECT_THAT(agent.sh("sudo fallocate -l 200M /var/file"), FailsWith("No space left on device"));
}

TEST(RootsLimits, CreateRefusesAKernelThatGivesUsersNoNamespace) {
  const Person ada("ada");
  const Arguments create{"create", "site", ada.mkdir("site"), "--root", "packages"};
  {
    const Change kernel("sysctl kernel.unprivileged_userns_clone=0",
                        "sysctl kernel.unprivileged_userns_clone=1");
    EXPECT_THAT(ada.agentuser(create), FailsWith("lets no ordinary user make one"));
    EXPECT_FALSE(has_account("site"));
  }
  EXPECT_THAT(ada.agentuser(create), Succeeds());
}

}  // namespace
}  // namespace agentuser::lab
