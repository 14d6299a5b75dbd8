// `usage`, `metrics`, and the backup that keeps them with everything else.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

TEST(Usage, CountsWhatAnAgentUsedAndOutlivesIt) {
  const Person ada("ada");
  const Person bob("bob");
  const Agent agent = ada.create("worker");
  agent
      .sh(R"(fallocate -l 20M ~/large; head -c 900k /dev/zero | curl -s -T - http://example.org/ || true
              curl -sS http://example.org/; python3 -c 'import time
while time.process_time() < 0.5: pass')")
      .check();
  EXPECT_NEAR(agent.usage().at("disk_bytes").get<double>(), 20 << 20, 2 << 20);
  EXPECT_THAT(root().agentuser({"list", "--all"}),
              PrintsThat(testing::ContainsRegex("DISK.* 2[01].[0-9] MiB")));
  ada.agentuser({"destroy", "worker"}).check();
  const Json used = agent.usage();
  EXPECT_GE(used.at("cpu_seconds"), 0.5);
  EXPECT_GT(used.at("bytes_sent"), 100);
  EXPECT_GT(used.at("bytes_received"), 100);
  EXPECT_EQ(used.at("disk_bytes"), 0);

  root().sh("systemctl restart agentuserd").check();
  EXPECT_EQ(agent.usage(), used);
  EXPECT_THAT(root().agentuser({"usage", "--all", "--since", "7d"}),
              PrintsThat(testing::ContainsRegex("worker +ada .*destroyed")));
  EXPECT_THAT(ada.agentuser({"usage", "--since", "2999-01-01", "--json"}), PrintsExactly("[]\n"));
  EXPECT_THAT(ada.agentuser({"usage", "--since", "lately"}), FailsWith("write it like 7d"));
  EXPECT_THAT(bob.agentuser({"usage", "--json"}), PrintsExactly("[]\n"));
  EXPECT_THAT(bob.agentuser({"usage", "worker"}), FailsWith("no agent named worker"));
}

TEST(Usage, LessThanASecondOfCpuIsSavedAtAStop) {
  const Person ada("ada");
  const Agent agent = ada.create("brief");
  // The first stop starts a round of saving, and so puts the next round two seconds away.
  agent.sh("true").check();
  ada.agentuser({"stop", "brief"}).check();
  agent.sh("true").check();
  ada.agentuser({"stop", "brief"}).check();
  const Json used = agent.usage();
  EXPECT_GT(used.at("cpu_seconds"), 0);
  root().sh("systemctl restart agentuserd").check();
  EXPECT_EQ(agent.usage(), used);
}

TEST(Metrics, PromtoolAcceptsThemAndTheAlerts) {
  const Person ada("ada");
  const Process login = keep_busy(ada.create("worker"));
  const std::string lint = "agentuser metrics | tee /dev/stderr | promtool check metrics";
  const Result checked = root().sh(lint);
  EXPECT_THAT(checked, Succeeds());
  EXPECT_THAT(
      checked.err,
      AllOf(HasSubstr("agentuser_up 1"), HasSubstr("agentuser_agents{state=\"running\"} 1"),
            HasSubstr(
                "agentuser_tokens_total{agent=\"worker\",owner=\"ada\",direction=\"input\"} 0")));
  const std::string alerts = "/usr/share/agentuser/examples/agentuser-alerts.yml";
  EXPECT_THAT(root().run({"promtool", "check", "rules", alerts}), Prints("6 rules found"));
  EXPECT_THAT(root().sh("for name in $(grep -o 'agentuser_[a-z_]*' " + alerts +
                        "); do agentuser metrics | grep -c \"^$name\"; done"),
              Succeeds());

  const Change down("systemctl mask --now agentuserd.service",
                    "systemctl unmask agentuserd.service");
  const Result without = root().sh(lint);
  EXPECT_THAT(without, Succeeds());
  EXPECT_THAT(without.err, HasSubstr("agentuser_up 0"));
}

/// The commands of the first block after that line of the manual, without their sudo.
std::string commands_after(const std::string& line) {
  return root()
      .sh("sed -n '/^" + line +
          "/,/^```$/p' /usr/share/doc/agentuser/administration.md | sed -n 's/^sudo //p'")
      .text();
}

TEST(Backup, TheManualsCommandsBringAnAgentBackOnANewWorkstation) {
  const Person ada("ada");
  const Agent agent = ada.create("saved");
  const Agent fork = ada.create("reviewed", {"--share", "review"});
  ada.agentuser({"secret", "set", "saved", "TOKEN"}, {.input = "secret"}).check();
  agent.sh("echo home >~/notes; echo project >made").check();
  fork.sh("echo waiting >change").check();
  const std::string backup = commands_after("To make a backup");
  ASSERT_THAT(backup, HasSubstr("tar "));
  ASSERT_THAT(root().sh(backup), Succeeds());

  // The projects come back from a backup of their own, and so are new directories.
  root()
      .sh(R"(systemctl stop agentuserd.socket agentuserd; userdel agent-saved; userdel agent-reviewed
               find /var/lib/agentuser -mindepth 1 -delete; systemctl start agentuserd.socket
               cd /home/ada; cp -a src restored; rm -r src; mv restored src)")
      .check();
  ASSERT_THAT(agent.run({"true"}), FailsWith("no agent named saved"));
  ASSERT_THAT(root().sh(commands_after("To restore it")), Succeeds());
  EXPECT_THAT(agent.ssh({"sh", "-c", "cat ~/notes made; echo $TOKEN; echo more >>made"}),
              PrintsExactly("home\nproject\nsecret\n"));
  EXPECT_THAT(ada.agentuser({"apply", "reviewed"}), Prints("change"));
  EXPECT_THAT(ada.agentuser({"destroy", "saved"}), Succeeds());
  EXPECT_THAT(ada.sh("getfacl -R --numeric .", {agent.project()}),
              PrintsThat(Not(HasSubstr("user:6"))));
}

}  // namespace
}  // namespace agentuser::lab
