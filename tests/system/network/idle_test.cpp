// An agent that does nothing costs no CPU, and its ports still appear. This depends on the kernel.
#include "fixture.h"

namespace agentuser::lab {

TEST(Idle, TheGatewaySleepsUntilAPortStartsOrStopsListening) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj");
  // Neither change comes with a new login, and `status`, which looks afresh, is never asked.
  const Process server = agent.start(bash(R"(mkfifo start end; echo ready; read <start
    socat TCP-LISTEN:3000,fork SYSTEM:'echo served' & read <end
    kill $!; sleep infinity)"));
  server.wait_for_output("ready");
  const std::string gateway = "/proc/" + gateway_pid(agent);
  const auto sleeps = [&] {
    const std::string count = "grep ^voluntary " + gateway + "/status";
    return root().sh("[[ $(" + count + ") == \"$(sleep 1; " + count + ")\" ]]").ok();
  };
  const auto visit = [&] { return ada.sh("socat -u TCP:localhost:3000 -"); };
  EXPECT_TRUE(eventually(sleeps));

  ada.sh("echo >start", {.cwd = agent.project()}).check();
  EXPECT_TRUE(eventually(visit, Prints("served")));
  EXPECT_TRUE(eventually(sleeps));
  ada.sh("echo >end", {.cwd = agent.project()}).check();
  EXPECT_TRUE(eventually(visit, FailsWith("Connection refused")));
}

}  // namespace agentuser::lab
