// The package under test is installed over release 0.1.0 while agents run.
#include "previous_release.h"

namespace agentuser::lab {
namespace {

std::string property_of(const std::string& unit, const std::string& property) {
  return root().run({"systemctl", "show", "-P", property, unit}).text();
}

std::string permissions_under(const fs::path& path) {
  return root().sh("find . -print0 | sort -z | xargs -0 getfacl -n", {.cwd = path}).text();
}

/// A login that answers through the sandbox's /tmp, which it shares with later logins only if they
/// join its sandbox.
Arguments waiting_login(const std::string& name) {
  return bash(
      "echo inside; until [ -e /tmp/go ]; do sleep 0.1; done\n"
      "curl -sS http://example.org; echo \"$PLAIN_SECRET\"; echo " +
      name + " >by-" + name + "; echo done; exec sleep infinity");
}

/// An agent that release 0.1.0 made and started. It is named after its way of sharing.
class RunningAgent {
 public:
  RunningAgent(const Person& owner, const std::string& mode)
      : owner_(owner), agent_(owner, mode, owner.mkdir("src/" + mode)) {
    outside(
        "git init -q; echo text | tee file old.private; chmod 640 file; setfacl -m u:nobody:r file")
        .check();
    original_permissions_ = permissions_under(agent_.project());
    owner.create(mode, {"--share", mode, "--network", "allowlist", "--allow", "example.org",
                        "--hide", "*.private"});
    set_secret("ANTHROPIC_API_KEY", "sk-old");
    set_secret("PLAIN_SECRET", "old-secret");
    logins_.push_back(agent_.start(waiting_login("run")));
    logins_.push_back(owner.start({"ssh", agent_.address(), quote(waiting_login("ssh"))},
                                  {.cwd = agent_.project()}));
    for (const Process& login : logins_) login.wait_for_output("inside");
    agent_.sh("curl -sS http://example.org").check();
    sandbox_ = property_of(unit("sandbox"), "InvocationID");
    gateway_ = property_of(unit("gateway"), "InvocationID");
  }

  [[nodiscard]] const std::string& name() const { return agent_.name(); }

  void expect_logins_to_go_on() const {
    const Json status = agent_.status();
    EXPECT_EQ(status.at("state"), "running");
    EXPECT_THAT(status.at("logins").dump(),
                AllOf(HasSubstr(R"("service":"sshd")"), HasSubstr(R"("service":"agentuser")")));
    EXPECT_THAT(agent_.run({"touch", "/tmp/by-run"}), Succeeds());
    EXPECT_THAT(agent_.ssh({"mv", "/tmp/by-run", "/tmp/go"}), Succeeds());
    for (const Process& login : logins_) {
      EXPECT_TRUE(eventually([&] { return login.so_far().out; },
                             AllOf(HasSubstr("hello"), HasSubstr("old-secret\ndone"))));
    }
    EXPECT_THAT(agent_.sh("cat old.private"), FailsWith("Permission denied"));
    EXPECT_THAT(agent_.sh("cat file"), Prints("text"));
  }

  void expect_the_old_gateway_to_obey() const {
    const auto fetch = [&] { return agent_.sh("curl -sS http://example.net"); };
    EXPECT_THAT(fetch(), FailsWith("Could not resolve host"));
    EXPECT_THAT(command("allow", {"example.net"}), Succeeds());
    EXPECT_THAT(fetch(), Prints("hello"));
    EXPECT_THAT(command("deny", {"example.net"}), Succeeds());
    EXPECT_THAT(fetch(), FailsWith("Could not resolve host"));
    EXPECT_TRUE(eventually([&] { return command("log"); },
                           AllOf(Prints("allowed example.org:80"), Prints("allowed example.net:80"),
                                 Prints("denied a lookup of example.net"))));

    const std::string call = "curl -sS $ANTHROPIC_BASE_URL";
    EXPECT_THAT(agent_.sh(call), Prints("got sk-old"));
    set_secret("ANTHROPIC_API_KEY", "sk-new");
    set_secret("PLAIN_SECRET", "new-secret");
    EXPECT_THAT(agent_.sh(call), Prints("got sk-new"));
    EXPECT_THAT(agent_.run({"env"}),
                PrintsThat(AllOf(HasSubstr("PLAIN_SECRET=new-secret"), Not(HasSubstr("sk-new")))));
    EXPECT_EQ(property_of(unit("gateway"), "InvocationID"), gateway_);

    // This gateway would add a group's key to any request.
    root()
        .agentuser({"secret", "set", "--group", "agentuser", "OPENAI_API_KEY"},
                   {.input = "sk-group"})
        .check();
    EXPECT_THAT(agent_.run({"printenv", "OPENAI_API_KEY"}), ExitsWith(1));
  }

  /// systemd starts the new package's program from the old unit and its old configuration.
  void expect_a_killed_keeper_to_guard_again() const {
    const std::string keeper = unit("keeper");
    const std::string killed = property_of(keeper, "InvocationID");
    root().run({"systemctl", "kill", "-s", "KILL", keeper}).check();
    ASSERT_TRUE(eventually([&] {
      return property_of(keeper, "InvocationID") != killed &&
             property_of(keeper, "SubState") == "running";
    }));
    outside("echo text | tee new.private new.public").check();
    EXPECT_TRUE(
        eventually([&] { return agent_.sh("cat new.private"); }, FailsWith("Permission denied")));
    EXPECT_THAT(agent_.sh("cat new.public"), Prints("text"));
    EXPECT_EQ(agent_.status().at("enforced").at("hide"), true);
    // What the keeper finds now still reaches the daemon.
    outside("install -m 600 /dev/null .env").check();
    EXPECT_TRUE(eventually([&] { return agent_.status().at("warnings").dump(); },
                           HasSubstr("so they are hidden: .env")));
    // In `review`, nothing that the agent writes reaches the owner's git.
    if (name() == "review") return;
    EXPECT_THAT(agent_.sh("touch .git/hooks/pre-commit"), FailsWith("Read-only file system"));
    agent_.sh("git init -q inner; git -C inner config core.fsmonitor ./program").check();
    EXPECT_TRUE(eventually([&] { return agent_.status().at("flagged").dump(); },
                           HasSubstr("inner/.git/config.agentuser-aside")));
  }

  void expect_a_clean_end() const {
    EXPECT_EQ(property_of(unit("sandbox"), "InvocationID"), sandbox_);
    for (const Process& login : logins_) EXPECT_TRUE(login.running()) << login.so_far();
    const std::string uid = std::to_string(agent_.uid());
    EXPECT_THAT(command("stop"), Succeeds());
    for (const Process& login : logins_) EXPECT_TRUE(eventually([&] { return !login.running(); }));
    EXPECT_THAT(agent_.sh("cat by-run by-ssh"), PrintsExactly("run\nssh\n"));
    EXPECT_THAT(agent_.run({"printenv", "OPENAI_API_KEY"}), Prints("placeholder"));
    if (name() == "review") {
      EXPECT_THAT(command("apply"), Succeeds());
    }

    EXPECT_THAT(command("destroy"), Succeeds());
    EXPECT_THAT(root().run({"id", agent_.user()}), FailsWith("no such user"));
    EXPECT_THAT(root().run({"systemctl", "list-units", "--plain", "--no-legend",
                            "agentuser*-" + uid + "*"}),
                PrintsExactly(""));
    EXPECT_THAT(outside("cat by-run by-ssh; find . ! -user " + owner_.name()),
                PrintsExactly("run\nssh\n"));
    EXPECT_THAT(permissions_under(agent_.project()), Not(HasSubstr(uid)));
    outside("rm -rf by-run by-ssh new.private new.public .env inner").check();
    EXPECT_EQ(permissions_under(agent_.project()), original_permissions_);
  }

 private:
  [[nodiscard]] std::string unit(const std::string& role) const {
    return "agentuser-" + role + "-" + std::to_string(agent_.uid()) + ".service";
  }
  Result outside(const std::string& script) const {
    return owner_.sh(script, {.cwd = agent_.project()});
  }
  Result command(const std::string& verb, const Arguments& more = {}) const {
    return owner_.agentuser(concat({verb, name()}, more));
  }
  void set_secret(const std::string& variable, const std::string& value) const {
    owner_.agentuser({"secret", "set", name(), variable}, {.input = value}).check();
  }

  const Person& owner_;
  Agent agent_;
  std::string original_permissions_;
  std::vector<Process> logins_;
  std::string sandbox_;
  std::string gateway_;
};

TEST_F(Upgrade, RunningAgentsGoOnUnderTheNewPackage) {
  const KeyEcho provider("api.anthropic.com");
  const Person ada("ada");
  std::vector<RunningAgent> agents;
  for (const char* mode : {"acl", "mapped", "review"}) agents.emplace_back(ada, mode);

  const std::string old_daemon = property_of("agentuserd", "InvocationID");
  upgrade();
  EXPECT_NE(property_of("agentuserd", "InvocationID"), old_daemon);
  EXPECT_THAT(ada.agentuser({"doctor"}), Prints("nothing is left over"));

  for (const RunningAgent& agent : agents) {
    SCOPED_TRACE(agent.name());
    agent.expect_logins_to_go_on();
    agent.expect_the_old_gateway_to_obey();
    agent.expect_a_killed_keeper_to_guard_again();
    agent.expect_a_clean_end();
  }
}

// apt can take minutes between the two halves, and the old daemon makes a round in each minute.
TEST_F(Upgrade, TheOldDaemonKeepsAgentsRunningAmongTheNewFiles) {
  const KeyEcho provider("api.anthropic.com");
  const Person ada("ada");
  const Agent agent = ada.create("myproj");
  ada.agentuser({"secret", "set", "myproj", "ANTHROPIC_API_KEY"}, {.input = "sk-old"}).check();
  const Process login =
      agent.start(bash("curl -sS http://example.org\n"
                       "while curl -s http://example.org >/dev/null; do sleep 0.1; done\n"
                       "curl -sS $ANTHROPIC_BASE_URL; exec sleep infinity"));
  login.wait_for_output("hello");

  const auto presets = [] { return root().sh("ls /usr/share/agentuser/presets/*.toml").text(); };
  const std::string old_presets = presets();
  unpack();
  // One that went while the daemon read them would stop the agent.
  EXPECT_EQ(presets(), old_presets);
  // The denial shows that the daemon has made a round, and has written the gateway's rules anew.
  const PolicyFile policy("[ceiling]\ndeny = [\"example.org\"]\n");
  EXPECT_TRUE(eventually([&] { return login.so_far().out; }, HasSubstr("got sk-old")));
  configure();
  EXPECT_TRUE(login.running()) << login.so_far();
}

}  // namespace
}  // namespace agentuser::lab
