// The git guard stays out of the way of honest work, and keeps up with it.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

class QuietGuard : public Repository {
 protected:
  static constexpr auto kTopic =
      "git switch -qc topic; for n in 1 2; do echo $n >>file; git commit -qam $n; done; ";
  /// Counts its runs in the home of whoever runs it, and fails until that home has a file "fixed".
  static constexpr auto kCheckedRebase =
      "git rebase -f --exec 'echo ran >>~/runs; test -e ~/fixed' main";
  static constexpr auto kHistory = "git log --format=%s topic";
};
IN_BOTH_MODES(QuietGuard);

TEST_P(QuietGuard, ARebaseWithSlowCommandsFinishes) {
  const Agent agent = create();
  agent.sh(kTopic).check();
  EXPECT_THAT(agent.sh("git rebase -qf --exec 'sleep 0.5; echo ran >>~/runs' main; cat ~/runs"),
              PrintsExactly("ran\nran\n"));
  EXPECT_THAT(owner("git branch --show-current; git log --format=%s"),
              PrintsExactly("topic\n2\n1\nfirst\n"));
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

TEST_P(QuietGuard, ARebaseWhoseCommandFailedContinuesInALaterLogin) {
  const Agent agent = create();
  agent.sh(kTopic).check();
  ASSERT_THAT(agent.sh(kCheckedRebase), FailsWith("execution failed"));
  EXPECT_THAT(agent.sh("touch ~/fixed; git rebase --continue >&2; cat ~/runs"),
              PrintsExactly("ran\nran\n"));
  EXPECT_THAT(owner("git branch --show-current; git log --format=%s"),
              PrintsExactly("topic\n2\n1\nfirst\n"));
}

TEST_P(QuietGuard, TheOwnersContinueRunsNoCommandOfTheAgents) {
  const Agent agent = create();
  agent.sh(kTopic).check();
  ASSERT_THAT(agent.sh(kCheckedRebase), FailsWith("execution failed"));
  // The owner's git may finish the rebase or refuse to, but it must not drop a commit.
  owner("git rebase --continue || git rebase --abort").check();
  EXPECT_THAT(owner("cat ~/runs"), FailsWith("No such file or directory"));
  EXPECT_THAT(owner(kHistory), PrintsExactly("2\n1\nfirst\n"));

  ASSERT_THAT(owner(kCheckedRebase), FailsWith("execution failed"));
  agent.run({"true"}).check();
  EXPECT_THAT(owner("touch ~/fixed; git rebase --continue >&2; cat ~/runs"),
              PrintsExactly("ran\nran\n"));
}

TEST_P(QuietGuard, AConfigurationThatOnlyTheAgentCanReadIsLeftAlone) {
  const Agent agent = create();
  // The pause lets the keeper meet the file while it is still the agent's.
  agent.sh("git clone -q . lib; chmod 600 lib/.git/config; echo >>lib/.git/config; sleep 0.5")
      .check();
  EXPECT_THAT(agent.sh("git -C lib remote"), PrintsExactly("origin\n"));
  EXPECT_THAT(owner("git -C lib remote; find . -name '*.agentuser-aside'"),
              PrintsExactly("origin\n"));
  EXPECT_EQ(said(agent, "flagged")(), "[]");
}

TEST_P(QuietGuard, FindsAHookAmongThousandsOfRepositories) {
  owner(R"(git init -q --template= ~/model; mkdir ~/model/.git/hooks
           rmdir ~/model/.git/{objects,refs}/*
           python3 - ~/model many.tar <<'END'
import sys, tarfile
with tarfile.open(sys.argv[2], "w", format=tarfile.GNU_FORMAT) as archive:
    for number in range(1, 2101):
        archive.add(sys.argv[1], f"many/{number}")
END)")
      .check();
  const Agent agent = create();
  agent
      .sh(R"(tar xf many.tar; git -C many/2100 status
              install /bin/true many/2100/.git/hooks/pre-commit)")
      .check();
  EXPECT_TRUE(eventually([&] { return owner("ls many/2100/.git/hooks"); },
                         PrintsExactly("pre-commit.agentuser-aside\n")));
  ada.agentuser({"sync", "site"}).check();
  const std::string flagged = said(agent, "flagged")();
  EXPECT_THAT(flagged, HasSubstr("many/2100/.git/hooks/pre-commit.agentuser-aside"));
  EXPECT_THAT(flagged + said(agent, "warnings")(), Not(HasSubstr("more than")));
}

}  // namespace
}  // namespace agentuser::lab
