// Who may do what to whose agent.
#include <set>

#include "admin/administration.h"

namespace agentuser::lab {
namespace {

struct MethodCall {
  std::string method;
  Json options = Json::object();
};

/// Every method that names an agent, in an order in which all of them can succeed.
std::vector<MethodCall> calls_on_an_agent() {
  return {{"Status"},
          {"Log"},
          {"ListSecrets"},
          {"Modify", Json::parse(R"({"edit": {"set": {"expires": "5d"}}})")},
          {"Allow", {{"host", "example.net"}}},
          {"Deny", {{"host", "example.org"}}},
          {"SetSecret", {{"variable", "OTHER"}, {"value", "x"}}},
          {"RemoveSecret", {{"variable", "PRIVATE_TOKEN"}}},
          {"Run"},
          {"Questions"},
          {"Paste"},
          {"Freeze"},
          {"Thaw"},
          {"Sync"},
          {"Stop"},
          {"Destroy"}};
}

/// These need a waiting connection, an agent under review, or the owner. Their own tests show them
/// succeed.
std::vector<MethodCall> decisions() {
  return {{"Answer", {{"id", 1}, {"answer", "once"}}},
          {"OpenChanges"},
          {"Discard"},
          {"Fork", {{"name", "copy"}}}};
}

std::vector<MethodCall> all_calls_on_an_agent() {
  auto calls = calls_on_an_agent();
  for (const auto& call : decisions()) calls.push_back(call);
  return calls;
}

std::vector<Arguments> commands_on(const std::string& name) {
  return {{"status", name},
          {"log", name},
          {"secret", "list", name},
          {"modify", name, "--dry-run"},
          {"modify", name, "--expires", "5d"},
          {"allow", name, "example.net"},
          {"deny", name, "example.org"},
          {"secret", "set", name, "OTHER"},
          {"secret", "remove", name, "PRIVATE_TOKEN"},
          {"run", name, "--", "touch", "visited"},
          {"freeze", name},
          {"thaw", name},
          {"sync", name},
          {"stop", name},
          {"destroy", name}};
}

class Authorization : public testing::Test {
 protected:
  static Agent create_private(const Person& owner, const std::string& name) {
    Agent agent = owner.create_in("src/private-plans", name, {"--set", "env.NOTE=private-note"});
    owner.agentuser({"secret", "set", name, "PRIVATE_TOKEN"}, {.input = "private-value"}).check();
    return agent;
  }

  /// All that a caller could have changed.
  static Json snapshot(const Agent& agent) {
    const Json status = agent.status();
    return {status.at("state"), status.at("settings"), status.at("logins").size(),
            root().agentuser({"secret", "list", agent.name()}).text(),
            root().run({"getfacl", "--recursive", agent.project()}).text()};
  }

  static void expect_refused(const Result& result, const std::string& cause) {
    EXPECT_THAT(result, FailsWith(cause));
    EXPECT_THAT(result.out + result.err, Not(AnyOf(HasSubstr("private"), HasSubstr("PRIVATE_"))));
  }

  static void expect_kept_out(const User& caller, const Agent& agent) {
    SCOPED_TRACE(caller.name() + " on " + agent.name());
    for (const auto& command : commands_on(agent.name())) {
      expect_refused(caller.agentuser(command, {.input = "x"}), "not authorised");
    }
    for (const char* command : {"diff", "apply", "discard"}) {
      expect_refused(caller.agentuser({command, agent.name()}), "not authorised");
    }
    expect_refused(caller.agentuser({"learn", agent.name(), "--", "true"}), "not authorised");
    for (const auto& call : all_calls_on_an_agent()) {
      expect_refused(call_method(caller, call.method, agent.name(), call.options),
                     "org.agentuser.Error.NeedsPassword");
    }
    expect_refused(caller.agentuser({"list", "--all"}), "not authorised");
    expect_refused(caller.agentuser({"usage", "--all"}), "not authorised");
    expect_refused(caller.agentuser({"usage", agent.name()}), "not authorised");
    expect_refused(caller.agentuser({"metrics", "--all"}), "not authorised");
    expect_refused(caller.agentuser({"modify", agent.name(), "--owner", caller.name()}),
                   "not authorised");
    expect_refused(call_method(caller, "List", "", {{"all", true}}), "not authorised");
    expect_refused(call_method(caller, "Check", "", {{"fix", true}}), "not authorised");
    expect_refused(caller.run({"ssh", "-oBatchMode=yes", agent.address(), "true"}),
                   "Permission denied");
  }

  Person ada{"ada"};
  Person bob{"bob"};
  Person eve{"eve", {"users"}};
};

TEST_F(Authorization, TheseTestsKnowEveryMethod) {
  std::set<std::string> known{"Create", "List",    "Check",    "Login",
                              "Logout", "Reclaim", "SetOwner", "Usage"};
  for (const auto& call : all_calls_on_an_agent()) known.insert(call.method);
  std::string expected;
  for (const auto& method : known) expected += "." + method + "\n";
  EXPECT_THAT(
      root().sh("busctl introspect org.agentuser.Manager1 /org/agentuser/Manager1 "
                "org.agentuser.Manager1 | awk '$2 == \"method\" {print $1}' | LC_ALL=C sort"),
      PrintsExactly(expected));
}

TEST_F(Authorization, NobodyElseSeesOrChangesAnAgent) {
  const Agent adas = create_private(ada, "one");
  const Agent bobs = create_private(bob, "two");
  const Process adas_login = keep_busy(adas);
  const Process bobs_login = keep_busy(bobs);
  const Json before{snapshot(adas), snapshot(bobs)};

  expect_kept_out(ada, bobs);
  expect_kept_out(bob, adas);
  expect_kept_out(eve, adas);
  expect_refused(bob.agentuser({"create", "one", bob.mkdir("src/other")}), "is taken");
  EXPECT_THAT(bob.agentuser({"create", "three", adas.project()}), FailsWith("Permission denied"));
  EXPECT_THAT(bob.agentuser({"list"}), PrintsThat(AllOf(HasSubstr("two"), Not(HasSubstr("one ")))));
  EXPECT_THAT(call_method(bob, "List", ""), PrintsThat(Not(HasSubstr("ada"))));

  EXPECT_EQ((Json{snapshot(adas), snapshot(bobs)}), before);
  EXPECT_TRUE(adas_login.running() && bobs_login.running());
  EXPECT_THAT(adas.ssh({"true"}), Succeeds());
}

TEST_F(Authorization, AllMeansOnesOwnExceptForRoot) {
  const Agent adas = ada.create("one");
  const Agent bobs = bob.create("two");
  const Process adas_login = keep_busy(adas);
  const Process bobs_login = keep_busy(bobs);
  const auto states_after = [&](const User& caller, const std::string& command) {
    caller.agentuser({command, "--all"}).check();
    return state_of(adas) + " " + state_of(bobs);
  };
  EXPECT_EQ(states_after(bob, "freeze"), "running frozen");
  EXPECT_EQ(states_after(root(), "freeze"), "frozen frozen");
  EXPECT_EQ(states_after(bob, "thaw"), "frozen running");
  EXPECT_EQ(states_after(bob, "stop"), "frozen stopped");
  EXPECT_EQ(states_after(root(), "stop"), "stopped stopped");
}

TEST_F(Authorization, TheOwnerAndAnAdministratorCanDoAllOfIt) {
  const Change rule(
      "groupadd helpdesk; gpasswd --add eve helpdesk; "
      "cp /usr/share/agentuser/examples/60-agentuser-helpdesk.rules /etc/polkit-1/rules.d/",
      "rm /etc/polkit-1/rules.d/60-agentuser-helpdesk.rules; groupdel helpdesk");
  const User helpdesk("eve");
  ASSERT_TRUE(eventually([&] { return helpdesk.agentuser({"list", "--all"}); }, Succeeds()));

  for (const User* caller : std::vector<const User*>{&ada, &root(), &helpdesk}) {
    SCOPED_TRACE(caller->name());
    create_private(ada, "one");
    for (const auto& command : commands_on("one")) {
      EXPECT_THAT(caller->agentuser(command, {.input = "x"}), Succeeds());
    }
    create_private(ada, "one");
    for (const auto& call : calls_on_an_agent()) {
      EXPECT_THAT(call_method(*caller, call.method, "one", call.options), Succeeds());
    }
    EXPECT_FALSE(has_account("one"));
  }
  EXPECT_THAT(call_method(helpdesk, "Check", "", {{"fix", true}}), Succeeds());
}

TEST_F(Authorization, OnlyMembersOfTheGroupsMakeAgents) {
  const Person sam("sam", {"sudo"});
  const auto create = [](const User& caller) {
    return call_method(caller, "Create", caller.name(), {{"project", caller.mkdir("site")}});
  };
  EXPECT_THAT(create(eve), FailsWith("not in the group agentuser"));
  EXPECT_THAT(eve.agentuser({"run", "--rm", "--", "true"}, {.cwd = "site"}),
              FailsWith("not in the group agentuser"));
  EXPECT_THAT(eve.agentuser({"list"}), FailsWith("not in the group agentuser"));
  EXPECT_FALSE(has_account("eve"));
  EXPECT_THAT(create(ada), Succeeds());
  EXPECT_THAT(create(sam), Succeeds());
}

TEST_F(Authorization, AnAgentsAccountMayDoNothing) {
  // Only root can put that account where the bus is in reach.
  const User account(ada.create("one").user());
  EXPECT_THAT(call_method(account, "Status", "one"), FailsWith("Denied"));
  EXPECT_THAT(call_method(account, "List", ""), FailsWith("Denied"));
  EXPECT_THAT(call_method(ada, "Status", "one"), Succeeds());
}

TEST_F(Authorization, APlainTerminalAsksForThePassword) {
  const Person sam("sam", {"sudo"});
  set_password(sam);
  ada.create("one");

  const Terminal wrong = sam.terminal({"agentuser", "destroy", "one"});
  ASSERT_TRUE(wrong.shows("Password:"));
  wrong.enter("wrong");
  EXPECT_THAT(wrong.wait(), FailsWith("not authorised"));
  EXPECT_TRUE(has_account("one"));

  const Terminal right = sam.terminal({"agentuser", "destroy", "one"});
  ASSERT_TRUE(right.shows("Password:"));
  right.enter(kAdministratorsPassword);
  EXPECT_THAT(right.wait(), PrintsThat(Not(HasSubstr(kAdministratorsPassword))));
  EXPECT_FALSE(has_account("one"));
}

}  // namespace
}  // namespace agentuser::lab
