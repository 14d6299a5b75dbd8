// Limits, on a kernel that has the cgroup controllers to enforce them.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

/// A command that fills that much memory and says so.
std::string fill_memory(int mebibytes) {
  return "dd if=/dev/zero of=/dev/null status=none count=1 bs=" + std::to_string(mebibytes) +
         "M && echo filled";
}

/// Forks children that wait, up to `most`, and prints how many it got. They end with it.
Arguments fork_up_to(int most) {
  return {"perl", "-e", R"(
    pipe(my $reader, my $writer);
    my $count = 0;
    for (1 .. $ARGV[0]) {
      my $pid = fork // last;
      if (!$pid) { close $writer; <$reader>; exit }
      ++$count;
    }
    close $writer;
    1 while wait > 0;
    print $count)",
          std::to_string(most)};
}

/// The share of one CPU that a busy loop gets.
double cpu_share(const Agent& agent) {
  return std::stod(
             agent.sh("TIMEFORMAT=%P; { time timeout 3 sh -c 'while :; do :; done' || true; } 2>&1")
                 .text()) /
         100;
}

testing::AssertionResult logs_limit(const Agent& agent, const std::string& word) {
  const auto limit_entries = [&] {
    std::string entries;
    for (const auto& entry : agent.log()) {
      if (entry.at("event") == "limit") entries += entry.dump() + '\n';
    }
    return entries;
  };
  return eventually(limit_entries, testing::HasSubstr(word));
}

class Limits : public testing::Test {
 protected:
  Person ada{"ada"};
};

TEST_F(Limits, OnlyTheChildThatExceedsTheMemoryLimitDies) {
  const auto agent = ada.create("myproj", {"--memory", "128M"});
  EXPECT_THAT(ada.sh(fill_memory(200)), Prints("filled"));
  EXPECT_THAT(agent.sh(fill_memory(30)), Prints("filled"));
  EXPECT_THAT(agent.ssh({"sh", "-c", fill_memory(200) + "; echo login saw $?"}),
              PrintsExactly("login saw 137\n"));
  EXPECT_TRUE(logs_limit(agent, "memory"));
  const std::string bridge = "agentuser-bridge-" + std::to_string(agent.uid());
  EXPECT_TRUE(eventually(
      [&] {
        return root().run({"systemctl", "is-active", bridge});
      },
      Succeeds()));
  EXPECT_EQ(agent.status().at("enforced").at("memory"), true);

  ada.agentuser({"modify", "myproj", "--memory", "512M"}).check();
  EXPECT_THAT(agent.sh(fill_memory(200)), Prints("filled"));
}

TEST_F(Limits, TheCpuLimitSlowsABusyLoop) {
  const auto agent = ada.create("myproj");
  const double unlimited = cpu_share(agent);
  ada.agentuser({"modify", "myproj", "--cpu", "20%"}).check();
  const double limited = cpu_share(agent);
  // Load on the host can only lower the share, so only the upper bound is absolute.
  EXPECT_LT(limited, 0.3);
  EXPECT_GT(unlimited, limited * 1.5);
  EXPECT_EQ(agent.status().at("enforced").at("cpu"), true);
}

TEST_F(Limits, AForkBombStopsAtTheTaskLimit) {
  const auto agent = ada.create("myproj", {"--tasks", "50"});
  EXPECT_THAT(ada.run(fork_up_to(70)), PrintsExactly("70"));
  const int children = std::stoi(agent.run(fork_up_to(70)).text());
  EXPECT_GT(children, 10);
  ASSERT_LT(children, 50);  // Or the bomb below would take the machine.
  EXPECT_TRUE(logs_limit(agent, "task"));

  auto bomb = agent.start(
      {"perl", "-e", R"($| = 1; for (;;) { next if defined fork; print "full\n"; sleep 1 })"});
  bomb.wait_for_output("full");
  EXPECT_THAT(ada.run(fork_up_to(70)), PrintsExactly("70"));
  EXPECT_THAT(ada.agentuser({"stop", "myproj"}), Succeeds());
  EXPECT_THAT(agent.run({"echo", "alive"}), Prints("alive"));
}

TEST_F(Limits, AnOwnersAgentsShareOneCeiling) {
  const Change policy(
      R"(mkdir -p /etc/agentuser; printf '[ceiling]\ntasks = 100\n' >/etc/agentuser/policy.toml)",
      "rm /etc/agentuser/policy.toml");
  const auto first = ada.create("first", {"--tasks", "100"});
  const auto second = ada.create("second", {"--tasks", "100"});
  EXPECT_THAT(second.run(fork_up_to(50)), PrintsExactly("50"));

  auto holder = first.start(
      {"perl", "-e", R"($| = 1; for (1 .. 50) { fork or sleep } print "holding\n"; sleep)"});
  holder.wait_for_output("holding");
  EXPECT_LT(std::stoi(second.run(fork_up_to(50)).text()), 50);
}

}  // namespace
}  // namespace agentuser::lab
