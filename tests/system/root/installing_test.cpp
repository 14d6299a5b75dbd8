// Installing packages inside, and keeping them.
#include "root/layer.h"
#include "support/model.h"

namespace agentuser::lab {
namespace {

std::string state_of_workstation() {
  return root()
      .sh("find /usr /etc /var/lib/{dpkg,apt} /var/cache/apt -printf '%p %u %m %s %T@\\n' | sort | "
          "sha256sum",
          kPatient)
      .text();
}

TEST(Installing, ClaudeCodeGetsALibraryThatOutlastsAStopAndAnUpgrade) {
  Person ada("ada");
  ada.install_node({"claude"});
  install_on_workstation(1);
  const Agent agent = ada.create("site", {"--root", "packages", "--network", "allowlist"});
  ada.write("src/site/json.c", kJsonProgram);
  ada.agentuser({"secret", "set", "site", kClaude.variable}, {.input = "sk-lab"}).check();
  const auto call = [](const std::string& command) {
    return Json{
        {"kind", "call"}, {"tool", "Bash"}, {"input", {{"command", command}, {"timeout", 600000}}}};
  };
  const Json script{call("sudo apt-get install -y libjansson-dev"),
                    call(std::string(kBuildAndRun) + " >result"),
                    {{"kind", "say"}, {"text", "It builds."}}};
  const Provider provider(kClaude.host, {"--script", script.dump()});
  const std::string before = state_of_workstation();
  EXPECT_THAT(agent.sh(kBuildAndRun), FailsWith("jansson.h: No such file"));

  ASSERT_THAT(agent.run(concat({"claude"}, kClaude.task), kPatient), Prints("It builds."));
  EXPECT_THAT(agent.run({"cat", "result"}), Prints(kBuilt));
  EXPECT_EQ(state_of_workstation(), before);
  EXPECT_THAT(ada.sh(kBuildAndRun, {.cwd = "src/site"}), FailsWith("jansson.h: No such file"));
  EXPECT_THAT(ada.agentuser({"status", "site"}), Prints("libjansson-dev"));

  agent.sh("echo mine | sudo tee /etc/mine /var/lib/mine /usr/local/mine").check();
  ada.agentuser({"stop", "site"}).check();
  const Result restarted = agent.ssh(bash(kBuildAndRun));
  EXPECT_THAT(restarted, Prints(kBuilt));
  EXPECT_EQ(restarted.err.find("installed again"), std::string::npos);

  install_on_workstation(2);
  ada.agentuser({"stop", "site"}).check();
  const Result rebuilt = agent.sh(kBuildAndRun, kPatient);
  EXPECT_THAT(rebuilt, PrintsExactly(kBuilt));
  EXPECT_THAT(rebuilt.err, HasSubstr("being installed again"));
  EXPECT_THAT(agent.sh("lab-version; dpkg-query -W lab-version; cat /{etc,var/lib,usr/local}/mine"),
              PrintsExactly("version 2\nlab-version\t2\nmine\nmine\nmine\n"));
}

}  // namespace
}  // namespace agentuser::lab
