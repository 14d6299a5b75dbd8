// What agents share with people, used up on a kernel of the test's own.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(SharedResources, AnAgentGetsNeitherAnUnguardedSandboxNorTheLastTerminal) {
  const Person ada("ada");
  const Agent agent = ada.create("site", {"--share", "mapped", "--network", "none"});
  EXPECT_THAT(root().sh("sysctl -n fs.fanotify.max_user_groups"), PrintsExactly("4096\n"));
  {
    const Change scarce("sysctl fs.fanotify.max_user_groups=0 kernel.pty.reserve=1",
                        "sysctl fs.fanotify.max_user_groups=4096 kernel.pty.reserve=1024");
    EXPECT_THAT(agent.run({"true"}), FailsWith("cannot watch the project with fanotify"));
    EXPECT_THAT(ada.agentuser({"doctor"}).out, AllOf(HasSubstr("one that gets none does not start"),
                                                     HasSubstr("take all but 1 ")));
  }

  const Change few("sysctl kernel.pty.max=1044", "sysctl kernel.pty.max=4096");
  Process hoarder = agent.start({"perl", "-e", R"(
    $| = 1; my @held;
    while (open(my $terminal, "+<", "/dev/ptmx")) { push @held, $terminal }
    print scalar(@held) < 20 ? "$!\n" : "too many\n"; sleep)"});
  hoarder.wait_for_output("No space left on device");
  EXPECT_THAT(ada.sh(": <>/dev/ptmx"), Succeeds());
}

}  // namespace
}  // namespace agentuser::lab
