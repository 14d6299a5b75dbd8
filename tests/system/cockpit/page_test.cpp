// The Cockpit page, in a real browser against real Cockpit. Screenshots are left in
// /lab/screenshots.
#include "support/browser.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

class Cockpit : public testing::Test {
 protected:
  static std::string labelled(const std::string& label) { return "[aria-label='" + label + "']"; }
  static Result fetch(const Agent& agent, const std::string& host) {
    return agent.run({"curl", "-sS", "--max-time", "20", "http://" + host});
  }

  void log_in(const User& user, const std::string& place = "") const {
    root().run({"chpasswd"}, {.input = user.name() + ":correct-horse\n"}).check();
    browser.open("http://localhost:9090/agentuser" + place);
    browser.type("#login-user-input", user.name());
    browser.type("#login-password-input", std::string("correct-horse") + Browser::kEnter);
    enter_page();
  }

  void enter_page() const { browser.enter_frame("iframe[name$='/agentuser'][data-loaded]"); }

  /// Reaches a control with Tab and presses Enter.
  void use_by_keyboard(const std::string& selector) const {
    ASSERT_TRUE(eventually([&] {
      browser.press(Browser::kTab);
      return browser.evaluate("return document.activeElement.matches(arguments[0])",
                              Json::array({selector})) == true;
    })) << selector;
    browser.press(Browser::kEnter);
  }

  /// Waits until a button that was pressed takes presses again, and so has finished its action.
  void wait_for_buttons() const {
    ASSERT_TRUE(eventually([&] { return browser.text("main [aria-disabled]").empty(); }));
  }

  /// Presses Enter on a button. The page would refuse a click just after the rows have moved.
  void activate(const std::string& label) const {
    browser.type(labelled(label) + ":not([aria-disabled])", Browser::kEnter);
  }

  /// Waits for a notice, and then takes all of them away, since they could cover a button.
  [[nodiscard]] testing::AssertionResult notifies(const std::string& text) const {
    testing::AssertionResult result = browser.shows("#notices", text);
    browser.evaluate("document.querySelectorAll('#notices button').forEach((one) => one.click())");
    return result;
  }

  /// The names in the list, from the top.
  [[nodiscard]] std::string listed() const {
    return browser.evaluate(
        "return [...document.querySelectorAll('td a')].map((a) => a.text).join(' ')");
  }

  /// Everything in the page that reaches past the side of the screen, or of the table that it is
  /// in.
  [[nodiscard]] Json overflowing() const {
    return browser.evaluate(R"(return [...document.querySelectorAll('html, .table')]
      .filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.innerText))");
  }

  void photograph(const std::string& name) const {
    browser.save_screenshot("/lab/screenshots/" + name + ".png");
  }

  const std::string waiting = labelled("Waiting for an answer");
  const std::string connections = labelled("Connections");
  Person ada{"ada"};
  Person viewer{"viewer", {"users"}};
  Change service{"systemctl start cockpit.socket", "systemctl stop cockpit.socket cockpit"};
  Browser browser{viewer};
};

TEST_F(Cockpit, AnOwnerAllowsADeniedHostAndFreezesTheAgent) {
  log_in(ada);
  EXPECT_TRUE(browser.shows("main", "No agents"));
  photograph("empty");
  const Agent agent = ada.create("website", {"--network", "allowlist", "--allow", "example.org"});
  browser.click("a[href='#/website']");
  ASSERT_TRUE(browser.shows(connections, "Nothing to list"));

  const Process work = agent.start({"sha256sum", "/dev/zero"});
  EXPECT_THAT(fetch(agent, "example.org"), Prints("hello"));
  EXPECT_THAT(fetch(agent, "example.net"), FailsWith("curl"));
  EXPECT_TRUE(browser.shows(connections, "example.net\tdenied"));
  EXPECT_TRUE(browser.shows(labelled("Processes"), "sha256sum /dev/zero"));
  EXPECT_TRUE(eventually([&] { return browser.text(labelled("CPU") + " .figure"); },
                         testing::MatchesRegex("[1-9][0-9]*%")));
  photograph("agent");

  browser.click(labelled("Allow example.net"));
  EXPECT_TRUE(browser.shows("#notices", "Allowed example.net for website"));
  EXPECT_THAT(fetch(agent, "example.net"), Prints("hello"));
  EXPECT_TRUE(browser.shows(connections, "example.net\tallowed"));
  use_by_keyboard(labelled("Deny example.org"));
  EXPECT_TRUE(browser.shows("#notices", "can no longer reach example.org"));
  EXPECT_THAT(fetch(agent, "example.org"), FailsWith("curl"));

  browser.click(labelled("Freeze website"));
  EXPECT_TRUE(browser.shows("header", "frozen"));
  EXPECT_EQ(agent.status().at("state"), "frozen");
  wait_for_buttons();
  browser.press(Browser::kEnter);  // The focus has stayed on the button, which now thaws.
  EXPECT_TRUE(browser.shows("header", "running"));
  browser.click(labelled("Stop website"));
  EXPECT_TRUE(eventually([&] { return !work.running(); }));

  use_by_keyboard(labelled("Destroy website"));
  ASSERT_TRUE(browser.shows("dialog", "Destroy website?"));
  photograph("destroy");
  browser.press(Browser::kEscape);
  EXPECT_TRUE(eventually([&] { return browser.text("dialog").empty(); }));
  EXPECT_EQ(agent.status().at("state"), "stopped");
  browser.click(labelled("Destroy website"));
  ASSERT_TRUE(browser.shows("dialog", "Destroy website?"));
  use_by_keyboard("dialog .danger");
  EXPECT_TRUE(browser.shows("#notices", "Destroyed website"));
  EXPECT_TRUE(browser.shows("main", "No agents"));
  EXPECT_THAT(ada.agentuser({"list", "--json"}), Prints("[]"));
}

TEST_F(Cockpit, AnOwnerAnswersAWaitingConnectionAfterTheDaemonWasAway) {
  const Agent agent = ada.create("asking", {"--network", "ask"});
  agent.run({"true"}).check();
  log_in(ada, "#/asking");
  ASSERT_TRUE(browser.shows(waiting, "Nothing is waiting"));
  const auto is_live = [&] { return browser.text("#trouble, .stale").empty(); };
  {
    const Change suspended("systemctl kill --kill-whom=main --signal=STOP agentuserd.service",
                           "systemctl kill --kill-whom=main --signal=CONT agentuserd.service");
    EXPECT_TRUE(browser.shows("#trouble", "What you see is stale"));
    EXPECT_THAT(browser.text(".stale"), HasSubstr("asking"));
    photograph("stale");
  }
  EXPECT_TRUE(eventually(is_live));

  root().run({"systemctl", "restart", "agentuserd.service"}).check();
  // The rule shows only if the page is calling the new daemon.
  ada.agentuser({"allow", "asking", "example.org"}).check();
  ASSERT_TRUE(browser.shows(labelled("Rules"), "example.org"));
  ASSERT_TRUE(eventually(is_live));
  Process curl = agent.start({"curl", "-sS", "http://example.net"});
  ASSERT_TRUE(browser.shows(waiting, "example.net"));
  photograph("ask");
  browser.click(labelled("Allow once example.net:80"));
  EXPECT_THAT(curl.wait(), Prints("hello"));
  EXPECT_TRUE(browser.shows(connections, "example.net\tallowed"));
}

TEST_F(Cockpit, AClickActsOnceAndOnlyOnWhatItWasAimedAt) {
  const Agent agent = ada.create("asking", {"--network", "ask"});
  const Process work = agent.start({"sleep", "infinity"});
  log_in(ada, "#/asking");
  ASSERT_TRUE(browser.shows(waiting, "Nothing is waiting"));
  const auto ask_for = [&](const std::string& host) {
    Process curl = agent.start({"curl", "-sS", "http://" + host});
    EXPECT_TRUE(browser.shows(waiting, host + ":80\tasking\twaiting"));
    return curl;
  };
  const auto allowed = [&] { return agent.status().at("settings").at("network").at("allow"); };
  Process first = ask_for("example.net");
  const Process second = ask_for("example.org");
  const Process third = ask_for("printer.lan.example");

  browser.point_at(labelled("Always allow example.net:80"));
  browser.click_in_place(2);
  EXPECT_TRUE(notifies("Allowed example.net for asking"));
  EXPECT_THAT(first.wait(), Prints("hello"));
  wait_for_buttons();
  EXPECT_EQ(allowed(), Json::array({"example.net"}));

  // To the page, a question that a rule ends is the same as one that times out.
  browser.point_at(labelled("Always allow example.org:80"));
  ada.agentuser({"deny", "asking", "example.org"}).check();
  ASSERT_TRUE(browser.shows(waiting, "\nexample.org:80\tasking\tended"));
  browser.click_in_place();
  EXPECT_TRUE(notifies("example.org:80 is no longer waiting"));
  EXPECT_EQ(allowed(), Json::array({"example.net"}));

  // The third still waits. No answer opens its local address, and the page says so.
  activate("Allow once printer.lan.example:80");
  EXPECT_TRUE(notifies("it resolves to the local address"));

  browser.point_at(labelled("Freeze asking"));
  browser.click_in_place(2);
  EXPECT_TRUE(browser.shows("header", "frozen"));
  wait_for_buttons();
  EXPECT_EQ(agent.status().at("state"), "frozen");
}

TEST_F(Cockpit, SaysWhyAnAllowedHostStillFails) {
  const std::string file = "/etc/agentuser/policy.d/cockpit-test.toml";
  const Change policy(R"(printf '[ceiling]\ndeny = ["198.51.100.14"]\n' >)" + file, "rm " + file);
  const Agent agent = ada.create("site", {"--network", "allowlist"});
  ada.agentuser({"deny", "site", "198.51.100.8/30"}).check();
  const auto expect_denied = [&](const std::string& host) {
    EXPECT_THAT(fetch(agent, host), FailsWith("curl")) << host;
  };
  for (const char* host : {"git.example.org", "v4.example.org", "example.net"}) expect_denied(host);
  log_in(ada, "#/site");
  ASSERT_TRUE(browser.shows(connections, "example.net\tdenied"));
  const auto allow = [&](const std::string& rule, const std::string& notice) {
    activate("Allow " + rule);
    EXPECT_TRUE(notifies(notice)) << rule;
  };

  allow("git.example.org", "The deny rule 198.51.100.8/30 still comes first");
  expect_denied("git.example.org");
  EXPECT_TRUE(notifies("it is denied by the rule 198.51.100.8/30."));
  allow("git.example.org", "Remove it under Rules");
  activate("Remove the deny rule 198.51.100.8/30");
  EXPECT_TRUE(notifies("Removed the deny rule 198.51.100.8/30"));
  allow("git.example.org", "Allowed git.example.org for site");
  EXPECT_THAT(fetch(agent, "git.example.org"), Prints("hello"));

  allow("v4.example.org", "198.51.100.14 stays denied by ceiling.deny");
  expect_denied("v4.example.org");
  EXPECT_TRUE(notifies("the administrator's policy"));

  allow("example.net", "Allowed example.net for site");
  expect_denied("example.net:8080");
  EXPECT_TRUE(notifies("Allow example.net:8080 too"));
  activate("Deny example.net");
  EXPECT_TRUE(notifies("can no longer reach example.net"));
  allow("example.net:8080", "The deny rule example.net still comes first");
  expect_denied("example.net:8080");
  allow("example.net", "Allowed example.net for site");
  EXPECT_THAT(fetch(agent, "example.net:8080"), Prints("hello"));

  activate("Remove the allow rule git.example.org");
  EXPECT_TRUE(notifies("Removed the allow rule git.example.org"));
  expect_denied("git.example.org");
}

TEST_F(Cockpit, SaysWhichConnectionsItCannotList) {
  const Agent agent = ada.create("busy");
  // The gateway would spread this many entries over a minute.
  const auto log_connections = [&](int count, int hosts) {
    root()
        .run({"python3", "-c", R"(
import socket, sys
uid, count, hosts = map(int, sys.argv[1:])
journal = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
for number in range(count):
    journal.sendto(f"""MESSAGE=denied
AGENTUSER_EVENT=connection
AGENTUSER_VERDICT=denied
AGENTUSER_HOST=host{number % hosts}.example.org
AGENTUSER_UID={uid}
""".encode(), "/run/systemd/journal/socket"))",
              std::to_string(agent.uid()), std::to_string(count), std::to_string(hosts)})
        .check();
  };
  log_connections(1000, 1);
  log_in(ada, "#/busy");
  const Process open = agent.start(bash("exec 3<>/dev/tcp/example.org/80; exec sleep infinity"));
  EXPECT_TRUE(browser.shows(labelled("Open connections"), "example.org:80\t1\t0 B"));
  EXPECT_TRUE(browser.shows(connections, "only the last 1,000 events"));
  log_connections(201, 201);
  EXPECT_TRUE(browser.shows(connections, "only the last 200 destinations"));
  ada.agentuser({"modify", "busy", "--network", "host"}).check();
  EXPECT_TRUE(browser.shows(connections, "has no gateway, so its connections are not logged"));
}

TEST_F(Cockpit, TheListFitsSortsAndFilters) {
  const std::string name = "www-warehouse-management0";
  const Agent agent =
      ada.create_in("src/customers/northern-warehouses/" + name + "/services/backend", name,
                    {"--network", "ask", "--expires", "30d", "--allow", "example.org"});
  ada.create("app10");
  ada.create("app9", {"--share", "review", "--tokens", "5M/day"})
      .sh("touch one two; fallocate -l 30M ~/large")
      .check();
  const Process work = agent.start({"sleep", "infinity"});
  log_in(ada);
  ASSERT_TRUE(browser.shows(waiting, "Nothing is waiting"));
  EXPECT_EQ(listed(), "app9 app10 " + name);
  browser.click(labelled("Sort by Name"));
  EXPECT_EQ(listed(), name + " app10 app9");
  browser.click(labelled("Sort by Last used"));
  EXPECT_THAT(listed(), testing::EndsWith("app10"));
  EXPECT_TRUE(browser.shows("main", "2 unreviewed changes"));
  browser.click(labelled("Sort by Disk"));
  EXPECT_THAT(listed(), testing::StartsWith("app9"));
  EXPECT_THAT(browser.text("[data-heading=Disk]"), testing::MatchesRegex("30(.[0-9])? MiB"));
  browser.click(labelled("Sort by Name"));

  // This is one script, because a second request might not come within a person's time to react.
  browser.evaluate(R"(
    const { x, y } = document.querySelector('[aria-label="Destroy app9"]').getBoundingClientRect();
    const filter = document.querySelector('input');
    filter.value = 'app10';
    filter.dispatchEvent(new Event('input'));
    return Promise.resolve().then(() => document.querySelector('[aria-label="Destroy app10"]')
      .dispatchEvent(new MouseEvent('click', { detail: 1, clientX: x + 5, clientY: y + 5 })));)");
  EXPECT_TRUE(notifies("The page moved as you clicked"));
  EXPECT_EQ(browser.text("dialog"), "");
  EXPECT_EQ(listed(), "app10");
  browser.type(labelled("Filter"), " running");
  EXPECT_TRUE(browser.shows("main", "No agent matches"));
  browser.type(labelled("Filter"), std::string(Browser::kSelectAll) + "Northern");
  EXPECT_EQ(listed(), name);
  browser.type(labelled("Filter"), std::string(Browser::kSelectAll) + "ada");

  const auto expect_to_fit = [&](const std::string& view) {
    for (const int width : {390, 1280}) {
      browser.resize(width, width == 390 ? 2200 : 1400);
      EXPECT_TRUE(
          eventually([&] { return browser.evaluate("return top.innerWidth"); }, Json(width)));
      EXPECT_EQ(overflowing(), Json::array()) << view << " at " << width;
      EXPECT_EQ(browser.evaluate("return document.querySelector('.card').ariaLabel"),
                "Waiting for an answer");
      photograph(view + "-" + std::to_string(width));
    }
  };
  EXPECT_THAT(fetch(agent, "example.org"), Prints("hello"));
  Process curl = agent.start({"curl", "-sS", "http://www.example.net"});
  ASSERT_TRUE(browser.shows(waiting, "www.example.net:80\t" + name));
  expect_to_fit("list");
  browser.click(labelled("Allow once www.example.net:80"));
  EXPECT_THAT(curl.wait(), Prints("hello"));
  EXPECT_TRUE(notifies("Allowed www.example.net:80 once"));

  browser.click("a[href='#/" + name + "']");
  ASSERT_TRUE(browser.shows(waiting, "Nothing is waiting"));
  const Process next =
      agent.start({"curl", "-sS", "http://artifacts.build-cache.eu-central.example.org"});
  ASSERT_TRUE(browser.shows(waiting, "artifacts"));
  expect_to_fit("agent");
  browser.evaluate("location.hash = '#/app9'");
  EXPECT_TRUE(browser.shows(labelled("Details"), "0 of 5M this day"));
}

TEST_F(Cockpit, DestroysOnlyTheAgentThatItNamedAndMentionsChangesFirst) {
  ada.create("draft");
  log_in(ada);
  browser.click(labelled("Destroy draft"));
  ASSERT_TRUE(browser.shows("dialog", "Destroy draft?"));
  ada.agentuser({"destroy", "draft"}).check();
  const Agent successor = ada.create("draft", {"--share", "review"});
  browser.click("dialog .danger");
  EXPECT_TRUE(notifies("the new agent of that name was left alone"));

  successor.run({"touch", "one", "two"}).check();
  ASSERT_TRUE(browser.shows("main", "running"));
  activate("Destroy draft");
  EXPECT_TRUE(browser.shows("dialog", "draft has 2 unreviewed changes"));
  EXPECT_EQ(browser.text("dialog .danger"), "");
  photograph("unreviewed");
  browser.press(Browser::kEscape);
  ada.agentuser({"discard", "draft"}).check();
  activate("Destroy draft");
  browser.click("dialog .danger");
  EXPECT_TRUE(browser.shows("main", "No agents"));
}

TEST_F(Cockpit, MarkupAndEscapesInNamesStayText) {
  const std::string markup = "<img src=x onerror=alert(1)>";
  const Agent agent = ada.create_in("src/" + markup, "odd", {"--network", "allowlist"});
  const Process login = agent.start(bash(R"(
    directory=$(printf '<img src=y>\033[31m\342\200\256'); mkdir "$directory"; touch "$directory/.envrc"
    exec -a "$directory" sleep infinity)"));
  // The gateway logs no such name, so this entry stands for one that an agent has taken over.
  root()
      .run({"logger", "--journald"},
           {.input = "SYSLOG_IDENTIFIER=agentuser\nMESSAGE=denied\nAGENTUSER_EVENT=connection\n"
                     "AGENTUSER_VERDICT=denied\nAGENTUSER_HOST=<img src=z>\x1b[2J\nAGENTUSER_UID=" +
                     std::to_string(agent.uid()) + "\n"})
      .check();
  log_in(ada);
  const auto expect_no_markup = [&] {
    EXPECT_EQ(browser.evaluate("return document.querySelectorAll('img').length"), 0);
    EXPECT_THAT(browser.text("body"), Not(testing::ContainsRegex("\x1b|\xe2\x80\xae")));
  };
  EXPECT_TRUE(browser.shows(labelled("Your agents"), markup));
  expect_no_markup();
  browser.click("a[href='#/odd']");
  EXPECT_TRUE(browser.shows(labelled("Processes"), R"(<img src=y>\x1b[31m)"));
  EXPECT_TRUE(browser.shows("main div:has(> .alert)", R"(<img src=y>\x1b[31m)"));
  EXPECT_TRUE(browser.shows(connections, R"(<img src=z>\x1b[2J)"));
  photograph("markup");
  browser.click(labelled("Destroy odd"));
  EXPECT_TRUE(browser.shows("dialog", markup));
  expect_no_markup();
}

TEST_F(Cockpit, AdministrativeAccessShowsEveryonesAgents) {
  const Person sam("sam", {"sudo"});
  const Change sudo("echo 'sam ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/sam",
                    "rm /etc/sudoers.d/sam");
  const Agent adas =
      ada.create("thesis", {"--expires", "30d", "--share", "review", "--network", "ask"});
  adas.run({"true"}).check();
  sam.create("scripts");
  log_in(sam);
  ASSERT_TRUE(browser.shows("main", "scripts"));
  EXPECT_THAT(browser.text("main"), Not(HasSubstr("thesis")));

  const std::string background = "return getComputedStyle(document.body).backgroundColor";
  EXPECT_EQ(browser.evaluate(background), "rgb(240, 240, 240)");
  browser.leave_frame();
  browser.evaluate(R"(localStorage.setItem('shell:style', 'dark');
    dispatchEvent(new StorageEvent('storage', {key: 'shell:style'})))");
  browser.click("#super-user-indicator button");
  browser.click("[role=dialog] footer button");
  enter_page();
  EXPECT_TRUE(eventually([&] { return listed(); }, "scripts thesis"));
  EXPECT_EQ(browser.text("tr:last-child .owner"), "ada");
  EXPECT_EQ(browser.evaluate(background), "rgb(27, 29, 33)");
  browser.resize(1280, 800);
  EXPECT_TRUE(eventually([&] { return browser.evaluate("return top.innerWidth"); }, Json(1280)));
  EXPECT_EQ(overflowing(), Json::array());
  photograph("everyone-dark");
  browser.click(labelled("Stop thesis"));
  EXPECT_TRUE(eventually([&] { return adas.status().at("state") == "stopped"; }));
  // An administrator's list does not make other people's connections wait.
  EXPECT_THAT(browser.text("main"), Not(HasSubstr("Waiting for an answer")));
  browser.click(labelled("Destroy thesis"));
  EXPECT_TRUE(browser.shows("dialog", "It may have unreviewed changes"));
}

TEST_F(Cockpit, ExplainsWhyItShowsNothing) {
  log_in(viewer);
  EXPECT_TRUE(browser.shows("main", "you are not in the group agentuser"));
  photograph("refused");
  // Not the group, which newer versions of polkit see only after the next login.
  const std::string file = "/etc/polkit-1/rules.d/10-viewer.rules";
  const Change rule(
      "echo 'polkit.addRule(function (action, subject) { if (action.id == "
      "\"org.agentuser.manage-own\") return polkit.Result.YES; })' >" +
          file + "; systemctl restart polkit",
      "rm " + file + "; systemctl restart polkit");
  {
    const Change masked("systemctl mask --now agentuserd.service",
                        "systemctl unmask agentuserd.service; systemctl restart agentuserd.socket");
    browser.click("main button");
    EXPECT_TRUE(browser.shows("#trouble", "agentuserd does not answer"));
  }
  EXPECT_TRUE(browser.shows("main", "No agents"));
}

}  // namespace
}  // namespace agentuser::lab
