// Listing, freezing, expiry and the audit trail.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

class Oversight : public testing::Test {
 protected:
  /// Brings an agent's end near only once the test is ready for it.
  void expire_soon(const std::string& name) const {
    ASSERT_TRUE(eventually([&, seconds = 0]() mutable {
      seconds += 3;
      return ada.agentuser({"modify", name, "--expires", std::to_string(seconds) + "s"}).ok();
    }));
  }

  Person ada{"ada"};
};

TEST_F(Oversight, ListAllShowsEveryonesAgents) {
  const Person bob("bob");
  const Process login = keep_busy(ada.create("busy"));
  bob.create("idle", {"--expires", "30d"});

  std::map<std::string, Json> rows;
  for (const Json& row : everyones_agents()) rows[row.at("name")] = row;
  EXPECT_EQ(rows.at("busy").at("owner"), "ada");
  EXPECT_EQ(rows.at("busy").at("state"), "running");
  EXPECT_GT(rows.at("busy").at("usage").at("cpu_seconds"), 0);
  EXPECT_TRUE(rows.at("busy").at("last_used").is_string());
  EXPECT_TRUE(rows.at("busy").at("expires_at").is_null());
  EXPECT_EQ(rows.at("idle").at("owner"), "bob");
  EXPECT_EQ(rows.at("idle").at("state"), "stopped");
  EXPECT_TRUE(rows.at("idle").at("expires_at").is_string());
  for (const char* text : {"OWNER", "STATE", "CPU", "MEMORY", "USED", "EXPIRES", "ada", "bob"}) {
    EXPECT_THAT(root().agentuser({"list", "--all"}), Prints(text));
  }
}

TEST_F(Oversight, FreezePausesAndThawResumes) {
  const Agent agent = ada.create("one");
  Process login =
      agent.start(bash("echo inside; until [ -e go ]; do sleep 0.05; done; touch went"));
  login.wait_for_output("inside");
  root().agentuser({"freeze", "one"}).check();
  ada.write(agent.project() / "go", "");

  EXPECT_THAT(root().sh("grep frozen /sys/fs/cgroup$(sed -n 's/^0:://p' "
                        "/proc/$(pgrep --uid agent-one bash | head -1)/cgroup)/cgroup.events"),
              Prints("frozen 1"));
  EXPECT_THAT(agent.run({"true"}), FailsWith("frozen"));
  EXPECT_FALSE(fs::exists(agent.project() / "went"));
  root().agentuser({"thaw", "one"}).check();
  EXPECT_THAT(login.wait(), Succeeds());
  EXPECT_TRUE(fs::exists(agent.project() / "went"));
}

TEST_F(Oversight, ARestartedDaemonEndsItsOwnPauseButNotTheOwnersFreeze) {
  const Agent agent = ada.create("paused");
  const Process login = keep_busy(agent);
  ada.agentuser({"freeze", "paused"}).check();
  root().run({"systemctl", "restart", "agentuserd"}).check();
  EXPECT_THAT(agent.run({"true"}), FailsWith("is frozen"));
  // As a daemon leaves it when it is killed during `sync`.
  root()
      .sh("printf pause >$(find /run/agentuser -name '*frozen'); systemctl restart agentuserd")
      .check();
  EXPECT_TRUE(eventually([&] { return agent.run({"true"}); }, Succeeds()));
}

TEST_F(Oversight, AFrozenAgentCanBeDestroyed) {
  const Process login = keep_busy(ada.create("one"));
  ada.agentuser({"freeze", "one"}).check();
  EXPECT_THAT(ada.agentuser({"destroy", "one"}), Succeeds());
  EXPECT_TRUE(eventually([&] { return !login.running(); }));
}

TEST_F(Oversight, ALoginWarnsOfAnExpiryThatIsNear) {
  const auto greeting_with = [&](const std::string& name, const std::string& expires) {
    ada.create(name, {"--expires", expires});
    const Terminal terminal = ada.terminal({"agentuser", "run", name});
    terminal.enter("exit");
    return terminal.wait();
  };
  EXPECT_THAT(greeting_with("near", "2d"), Prints("near expires at"));
  EXPECT_THAT(greeting_with("far", "30d"), PrintsThat(Not(HasSubstr("expires"))));
}

TEST_F(Oversight, ExpiryEndsTheAgentAndReturnsItsFiles) {
  const Agent agent = ada.create("brief");
  agent.sh("echo work >result").check();
  const Process login = keep_busy(agent);
  expire_soon("brief");
  EXPECT_TRUE(eventually([] { return audit_trail("brief"); }, HasSubstr("it expired")));
  EXPECT_FALSE(has_account("brief"));
  EXPECT_TRUE(eventually([&] { return !login.running(); }));
  EXPECT_THAT(ada.sh("stat -c %U result; cat result; getfacl --skip-base -R .", {agent.project()}),
              PrintsExactly("ada\nwork\n"));
}

TEST_F(Oversight, TheTimerExpiresAgentsWhenTheDaemonIsNotRunning) {
  ada.create("brief");
  const Change hurry(R"(mkdir -p /run/systemd/system/agentuserd.timer.d
    printf '[Timer]\nOnUnitInactiveSec=4s\nAccuracySec=1s\n' >/run/systemd/system/agentuserd.timer.d/soon.conf
    systemctl daemon-reload; systemctl restart agentuserd.timer)",
                     "rm -r /run/systemd/system/agentuserd.timer.d; systemctl daemon-reload");
  root().sh("systemctl stop agentuserd.service").check();
  const PolicyFile policy("ceiling.lifetime = '1s'");
  EXPECT_TRUE(
      eventually([] { return audit_trail("brief"); },
                 testing::ResultOf(
                     [](const std::string& trail) { return trail.substr(trail.rfind('\n') + 1); },
                     HasSubstr("it expired"))));
  EXPECT_FALSE(has_account("brief"));
}

TEST_F(Oversight, TheJournalSaysWhoDidWhat) {
  const Person bob("bob");
  const Agent agent = ada.create("audited", {"--set", "env.NOTE=private-note"});
  const std::string uid = std::to_string(agent.uid());
  ada.agentuser({"secret", "set", "audited", "TOKEN"}, {.input = "private-value"}).check();
  ada.agentuser({"modify", "audited", "--network", "none"}).check();
  agent.run({"true"}).check();
  agent.ssh({"true"}).check();
  EXPECT_THAT(bob.agentuser({"destroy", "audited"}), FailsWith("not authorised"));
  root().agentuser({"destroy", "audited"}).check();

  EXPECT_TRUE(eventually(
      [] { return audit_trail("audited"); },
      AllOf(HasSubstr("ada: Create audited: /home/ada/src/audited"),
            HasSubstr("ada: SetSecret audited: TOKEN"),
            HasSubstr("ada: Modify audited: network.mode"), HasSubstr("ada: Run audited"),
            HasSubstr("bob: Destroy audited: refused"), HasSubstr("root: Destroy audited"))));
  const std::string trail = "journalctl --output=cat --identifier=agentuser _UID=0 ";
  EXPECT_THAT(root().sh(trail + "AGENTUSER_UID=" + uid), Prints("login through sshd"));
  EXPECT_THAT(root().sh(trail + "AGENTUSER_EVENT=refusal AGENTUSER_ACTOR=bob"), Prints("audited"));
  EXPECT_THAT(
      root().sh("journalctl --output=export --identifier=agentuser --identifier=agentuserd"),
      PrintsThat(Not(AnyOf(HasSubstr("private-value"), HasSubstr("private-note")))));
}

}  // namespace
}  // namespace agentuser::lab
