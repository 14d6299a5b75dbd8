// Many logins, and many lives of one agent.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

/// What the workstation would leak, by name.
std::map<std::string, long> holdings() {
  const std::string daemon = "/proc/" + root().sh("systemctl show -P MainPID agentuserd").text();
  const std::map<std::string, std::string> probes{
      {"the daemon's pid", "basename " + daemon},
      {"descriptors", "ls " + daemon + "/fd | wc -l"},
      {"threads", "ls " + daemon + "/task | wc -l"},
      {"mounts", "cat /proc/1/mountinfo " + daemon + "/mountinfo | wc -l"},
      {"units", "systemctl list-units --all --no-legend 'agentuser*' | wc -l"},
      {"cgroups", "find /sys/fs/cgroup -type d -path '*/agentuser*' | wc -l"},
      {"files",
       "find /run/agentuser* /var/lib/agentuser /run/systemd/transient -name '*' | "
       "grep -c agentuser"},
      {"accounts", "cat /etc/{passwd,shadow,group} | wc -l"}};
  std::map<std::string, long> counts;
  for (const auto& [name, script] : probes) counts[name] = std::stol(root().sh(script).text());
  return counts;
}

long daemon_kibibytes() {
  return std::stol(root()
                       .sh("awk '$1 == \"RssAnon:\" { print $2 }' "
                           "/proc/$(systemctl show -P MainPID agentuserd)/status")
                       .text());
}

/// The holdings once they have stopped changing.
std::map<std::string, long> settled_holdings() {
  std::map<std::string, long> last;
  EXPECT_TRUE(eventually([&] {
    std::this_thread::sleep_for(1s);
    const auto before = std::exchange(last, holdings());
    return before == last;
  }));
  return last;
}

TEST(Load, AHundredRunsAtOnce) {
  const Person ada("ada");
  const Agent agent = ada.create("busy");
  std::vector<Process> runs;
  // None ends before all have begun, and all find the sandbox stopped or starting.
  for (int run = 0; run < 100; ++run) {
    runs.push_back(agent.start(bash("touch /tmp/run" + std::to_string(run) +
                                    "; until [ -e go ]; do sleep 1; done; echo done")));
  }
  EXPECT_TRUE(eventually([&] { return agent.sh("ls /tmp/run* | wc -l"); }, Prints("100"), 120s));
  ada.write(agent.project() / "go", "");
  for (Process& run : runs) EXPECT_THAT(run.wait(), PrintsExactly("done\n"));
}

TEST(Load, AThousandLivesLeaveNothingBehind) {
  const Person ada("ada");
  const auto live = [&](int times) {
    for (int life = 0; life < times; ++life) {
      const Agent agent = ada.create("brief");
      ASSERT_THAT(agent.sh("date >>lives"), Succeeds());
      ASSERT_THAT(ada.agentuser({"destroy", "brief"}), Succeeds());
    }
  };
  // The first lives fill the daemon's caches and its allocator's arenas.
  ASSERT_NO_FATAL_FAILURE(live(100));
  const auto before = settled_holdings();
  const long memory_before = daemon_kibibytes();
  ASSERT_NO_FATAL_FAILURE(live(900));
  EXPECT_EQ(settled_holdings(), before);
  const long memory_after = daemon_kibibytes();
  std::printf("the daemon's heap: %ld KiB after 100 lives, %ld KiB after 1,000\n", memory_before,
              memory_after);
  EXPECT_LT(memory_after - memory_before, 512);
  EXPECT_THAT(ada.sh("wc -l <src/brief/lives"), PrintsExactly("1000\n"));
}

TEST(Load, StopWorksBesideMoreRunsThanAnAgentMayHave) {
  const Person ada("ada");
  const Agent agent = ada.create("site");
  std::vector<Process> logins;
  for (int count = 0; count < 256; ++count) {
    logins.push_back(agent.start(bash("echo inside; exec sleep infinity")));
    logins.back().wait_for_output("inside");
  }
  EXPECT_THAT(agent.run({"true"}), FailsWith("limit of 256 logins"));
  EXPECT_THAT(ada.agentuser({"freeze", "site"}), Succeeds());
  EXPECT_THAT(ada.agentuser({"stop", "site"}), Succeeds());
  for (Process& login : logins) EXPECT_FALSE(login.wait().ok());
}

}  // namespace
}  // namespace agentuser::lab
