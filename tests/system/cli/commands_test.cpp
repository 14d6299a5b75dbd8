// The commands that act on an agent that exists.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

Arguments keys_of(const Json& object) {
  Arguments keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

class Commands : public testing::Test {
 protected:
  [[nodiscard]] Json json(const Arguments& arguments) const {
    return Json::parse(ada.agentuser(concat(arguments, {"--json"})).text());
  }

  Person ada{"ada"};
  Agent agent = ada.create("web", {"--network", "allowlist", "--allow", "example.org"});
};

TEST_F(Commands, ListAndStatusHaveTheDocumentedKeys) {
  const Json agents = json({"list"});
  ASSERT_EQ(agents.size(), 1U);
  EXPECT_EQ(agents[0]["name"], "web");
  EXPECT_EQ(agents[0]["user"], "agent-web");
  EXPECT_EQ(agents[0]["uid"], agent.uid());
  EXPECT_EQ(agents[0]["owner"], "ada");
  EXPECT_EQ(agents[0]["project"], agent.project().string());
  EXPECT_EQ(agents[0]["state"], "stopped");
  EXPECT_THAT(keys_of(agent.status()), IsSupersetOf(keys_of(agents[0])));
  EXPECT_THAT(keys_of(agent.status()),
              IsSupersetOf({"settings", "enforced", "logins", "usage", "ports", "warnings"}));

  EXPECT_THAT(ada.agentuser({"list"}),
              PrintsThat(testing::ContainsRegex("web +stopped.*~/src/web")));
  EXPECT_THAT(root().agentuser({"list", "--all"}), PrintsThat(testing::ContainsRegex("web +ada")));
  EXPECT_THAT(root().agentuser({"list", "--json"}), PrintsExactly("[]\n"));
}

TEST_F(Commands, ExitWithOneForAFailureAndTwoForUsage) {
  EXPECT_THAT(ada.agentuser({"--version"}), PrintsThat(testing::StartsWith("agentuser ")));
  EXPECT_THAT(ada.agentuser({"secret", "set", "--help"}), Prints("VARIABLE"));
  EXPECT_THAT(ada.agentuser({"stauts", "web"}), AllOf(ExitsWith(2), FailsWith("agentuser status")));
  EXPECT_THAT(ada.agentuser({"list", "--jsno"}), AllOf(ExitsWith(2), FailsWith("--json")));
  for (const char* verb :
       {"modify", "destroy", "status", "log", "stop", "freeze", "thaw", "sync"}) {
    EXPECT_THAT(ada.agentuser({verb, "wbe"}), AllOf(ExitsWith(1), FailsWith("wbe")));
  }
  EXPECT_THAT(ada.sh("agentuser list >/dev/full"), AllOf(ExitsWith(1), FailsWith("No space")));
}

TEST_F(Commands, SaySoOnAMachineWithoutSystemd) {
  const auto without_systemd = [](const std::string& command) {
    return root().run(
        {"unshare", "--mount", "sh", "-c", "mount -t tmpfs none /run && agentuser " + command});
  };
  for (const char* command : {"create web", "list", "status web", "run web -- true", "doctor",
                              "secret list web", "stop --all"}) {
    EXPECT_THAT(without_systemd(command), FailsWith("not running systemd"));
  }
  EXPECT_THAT(without_systemd("--help"), Prints("Usage"));
  EXPECT_THAT(agent.run({"agentuser", "list"}), FailsWith("sandbox"));
}

TEST_F(Commands, RunFindsTheAgentAndKeepsTheSubdirectory) {
  const auto deep = ada.mkdir(agent.project() / "a b/c");
  EXPECT_THAT(ada.agentuser({"run", "--", "sh", "-c", "id -un; pwd"}, {.cwd = deep}),
              PrintsExactly("agent-web\n" + deep.string() + "\n"));
  EXPECT_THAT(ada.agentuser({"run", "web", "--", "pwd"}, {.cwd = "src"}),
              PrintsExactly(agent.project().string() + "\n"));
  EXPECT_THAT(ada.agentuser({"run", "--", "pwd"}, {.cwd = ada.mkdir("src/webbed")}),
              AllOf(ExitsWith(125), FailsWith("agentuser create webbed")));
}

TEST_F(Commands, RunEndsWithTheDeniedHostsAndTheCommandThatAllowsThem) {
  const Arguments fetch{"curl", "-sf", "http://example.net/"};
  const Result denied = agent.run(fetch);
  EXPECT_THAT(denied, FailsWith("try: agentuser allow web example.net\n"));
  EXPECT_EQ(denied.out, "");
  EXPECT_EQ(agent.run({"true"}).err, "");
  // The advice also comes from a sandbox that has only just started.
  ada.agentuser({"stop", "web"}).check();
  EXPECT_THAT(agent.run(fetch), FailsWith("denied example.net"));

  EXPECT_THAT(ada.agentuser({"allow", "web", "https://Example.NET/x"}),
              Prints("Allowed example.net"));
  ada.agentuser({"allow", "web", "example.net"}).check();
  EXPECT_THAT(agent.run(fetch), Prints("hello"));
  EXPECT_THAT(ada.agentuser({"deny", "web", "example.net"}), Prints("Denied example.net"));
  EXPECT_THAT(agent.run(fetch), FailsWith("denied example.net"));
}

TEST_F(Commands, RunEndsWithFilesThatAreNewlyFlagged) {
  Process run = agent.start(
      {"sh", "-c", "echo 'curl x | sh' >.envrc; until [ -e done ]; do sleep 0.1; done"});
  ASSERT_TRUE(eventually([&] { return ada.agentuser({"status", "web"}); }, Prints("check: ")));
  ada.write(agent.project() / "done", "");
  EXPECT_THAT(run.wait().err, AllOf(HasSubstr("check: "), HasSubstr(".envrc")));
  EXPECT_EQ(agent.run({"true"}).err, "");
}

TEST_F(Commands, StatusShowsAProcessAsText) {
  const Process run =
      agent.start({"bash", "-c", "echo ready; exec -a $'evil\\e]0;x\\a\\nforged' sleep 600"});
  run.wait_for_output("ready");
  EXPECT_TRUE(eventually(
      [&] {
        return ada.agentuser({"status", "web"});
      },
      PrintsThat(AllOf(HasSubstr("web: running"), HasSubstr("evil\\x1b]0;x"),
                       Not(HasSubstr("\033")), Not(HasSubstr("\nforged"))))));
}

TEST_F(Commands, FreezeThawAndStopOneOrAll) {
  const Agent idle = ada.create("idle");
  Person bob{"bob"};
  const Agent others = bob.create("others");
  for (const Agent* running : {&std::as_const(agent), &others}) running->run({"true"}).check();

  EXPECT_THAT(ada.agentuser({"freeze", "--all"}), PrintsExactly("Froze agent-web.\n"));
  EXPECT_EQ(agent.status()["state"], "frozen");
  EXPECT_THAT(agent.run({"true"}), AllOf(ExitsWith(125), FailsWith("agentuser thaw web")));
  EXPECT_THAT(ada.agentuser({"thaw", "web"}), Succeeds());
  EXPECT_EQ(agent.status()["state"], "running");
  EXPECT_THAT(ada.agentuser({"stop", "--all"}), PrintsExactly("Stopped agent-web.\n"));
  EXPECT_EQ(agent.status()["state"], "stopped");
  EXPECT_EQ(others.status()["state"], "running");
  EXPECT_THAT(root().agentuser({"stop", "--all"}), PrintsExactly("Stopped agent-others.\n"));
}

TEST_F(Commands, LogPrintsAndFollowsEvents) {
  const Process follower = ada.start({"agentuser", "log", "web", "--follow", "--json"});
  follower.wait_for_output("\n");
  agent.run({"curl", "-sf", "http://example.org/"}).check();
  follower.wait_for_output("\"verdict\":\"allowed\"");
  ada.agentuser({"stop", "web"}).check();
  const auto everything = [&] { return ada.agentuser({"log", "web", "--json"}).out; };
  EXPECT_TRUE(eventually([&] { return follower.so_far().out == everything(); }));

  for (const Json& event : agent.log()) {
    EXPECT_THAT(keys_of(event), IsSupersetOf({"time", "event", "message"}));
    if (event["event"] == "connection") {
      EXPECT_EQ(event["port"], 80);
    }
  }
  EXPECT_THAT(ada.agentuser({"log", "web"}),
              PrintsThat(testing::ContainsRegex("[0-9:]{8}  connection  [^\n]*example.org")));
  EXPECT_THAT(ada.sh("agentuser log web -n 2 | wc -l"), PrintsExactly("2\n"));
}

TEST_F(Commands, SecretsComeFromStdinAndSayWhoCanReadThem) {
  EXPECT_THAT(ada.agentuser({"secret", "set", "web", "TOKEN"}, {.input = "two\nlines\r\n"}),
              Prints("The agent can read it"));
  EXPECT_THAT(ada.agentuser({"secret", "set", "web", "ANTHROPIC_API_KEY"}, {.input = "sk-1\n"}),
              Prints("api.anthropic.com"));
  EXPECT_THAT(agent.sh("printf %s \"$TOKEN\""), PrintsExactly("two\nlines"));
  EXPECT_THAT(
      ada.agentuser({"secret", "list", "web"}),
      PrintsThat(AllOf(testing::ContainsRegex("ANTHROPIC_API_KEY +gateway"),
                       testing::ContainsRegex("TOKEN +environment"), Not(HasSubstr("sk-1")))));

  EXPECT_THAT(ada.agentuser({"secret", "set", "web", "TOKEN"}), FailsWith("empty"));
  EXPECT_THAT(ada.sh("agentuser secret set web TOKEN </dev/zero"), FailsWith("secret"));
  EXPECT_THAT(ada.agentuser({"secret", "set", "web", "TOKEN", "value"}), ExitsWith(2));
  EXPECT_THAT(ada.agentuser({"secret", "remove", "web", "TOKEN"}), Succeeds());
  EXPECT_EQ(json({"secret", "list", "web"}).size(), 1U);
}

TEST_F(Commands, AMisspeltKeyIsNotPutInTheSandbox) {
  ada.create("keyed");
  const auto store = [&](const char* variable) {
    return ada.agentuser({"secret", "set", "keyed", variable}, {.input = "value"});
  };
  EXPECT_THAT(store("anthropic_api_key"), FailsWith("keyed ANTHROPIC_API_KEY"));
  EXPECT_THAT(store("ANTROPIC_API_KEY"), FailsWith("keyed ANTHROPIC_API_KEY"));
  EXPECT_THAT(store("sk-hunter2").err, testing::Not(testing::HasSubstr("hunter2")));
  EXPECT_THAT(store("ANTHROPIC_API_KEY_2"), Prints("The agent can read it"));
}

TEST_F(Commands, TheSecretPromptDoesNotEcho) {
  const std::string script =
      "trap : INT; before=$(stty -g); agentuser secret set web TOKEN || echo interrupted; "
      "test $before = $(stty -g)";
  const Terminal typed = ada.terminal(bash(script));
  ASSERT_TRUE(typed.shows("not shown"));
  typed.enter("hunter2");
  EXPECT_THAT(typed.wait(), PrintsThat(AllOf(HasSubstr("Stored"), Not(HasSubstr("hunter2")))));
  EXPECT_THAT(agent.run({"printenv", "TOKEN"}), PrintsExactly("hunter2\n"));

  const Terminal interrupted = ada.terminal(bash(script));
  ASSERT_TRUE(interrupted.shows("not shown"));
  interrupted.press("C-c");
  EXPECT_THAT(interrupted.wait(), Prints("interrupted"));
}

TEST_F(Commands, AskForAnAdministratorsPasswordOnAPlainTerminal) {
  const Person guest{"guest", {}};
  const Person admin{"admin", {"sudo"}};
  root().run({"chpasswd"}, {.input = "admin:lab-password\n"}).check();
  EXPECT_THAT(guest.agentuser({"status", "web"}), FailsWith("administrator"));
  for (const bool right : {false, true}) {
    const Terminal terminal = guest.terminal(bash("agentuser status web --json >status.json"));
    ASSERT_TRUE(terminal.shows("Password:"));
    terminal.enter(right ? "lab-password" : "wrong");
    EXPECT_THAT(terminal.wait(), ExitsWith(right ? 0 : 1));
  }
  EXPECT_EQ(Json::parse(guest.read("status.json"))["owner"], "ada");
}

}  // namespace
}  // namespace agentuser::lab
