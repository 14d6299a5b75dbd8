// An owner's defaults.toml, between the policy's defaults and the flags.
#include "setup_lab.h"

namespace agentuser::lab {
namespace {

constexpr auto kDefaults = ".config/agentuser/defaults.toml";

using OwnersDefaults = OwnersSetup;

TEST_F(OwnersDefaults, RankAboveThePolicysAndBelowFlags) {
  const Change policy(
      R"(printf '[defaults.env]\nA = "policy"\nB = "policy"\nC = "policy"\n' >/etc/agentuser/policy.d/a.toml)",
      "rm /etc/agentuser/policy.d/a.toml");
  ada.write(kDefaults, "\xEF\xBB\xBF# Mine.\r\n[env]\r\nB = 'owner'\r\nC = 'owner'\r\n");
  const Agent agent = ada.create("myproj", {"--set", "env.C=flag"});
  EXPECT_THAT(agent.sh("echo $A $B $C"), PrintsExactly("policy owner flag\n"));
  EXPECT_THAT(ada.agentuser({"run", "--rm", "--", "sh", "-c", "echo $A $B $C"},
                            {.cwd = ada.mkdir("src/other")}),
              PrintsExactly("policy owner owner\n"));
  ada.write(kDefaults, "env.B = 'later'\n");
  ada.agentuser({"modify", "myproj"}).check();
  EXPECT_THAT(agent.sh("echo $B"), PrintsExactly("owner\n"));
}

TEST_F(OwnersDefaults, WithAMistakeNameItsLineAndMakeNothing) {
  ada.write(kDefaults, "\nshel = 'zsh'\n");
  EXPECT_THAT(ada.agentuser({"create", "myproj"}, {.cwd = project}),
              AllOf(FailsWith("defaults.toml:2"), FailsWith("shell")));
  EXPECT_THAT(ada.agentuser({"list", "--json"}), PrintsExactly("[]\n"));
}

TEST_F(OwnersDefaults, AreRefusedIfAnAgentCanChangeThem) {
  ada.write(project / "agentuser/defaults.toml", "env.B = 'owner'\n");
  ada.sh("mkdir .config; ln -s ~/src/myproj/agentuser .config").check();
  EXPECT_THAT(ada.create("myproj").sh("echo $B"), PrintsExactly("owner\n"));
  EXPECT_THAT(ada.agentuser({"create", "other"}, {.cwd = ada.mkdir("src/other")}),
              FailsWith("the agent myproj can change"));
}

}  // namespace
}  // namespace agentuser::lab
