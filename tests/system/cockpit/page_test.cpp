// The Cockpit page, in a real browser against real Cockpit. Screenshots are left in
// /lab/screenshots.
#include "cockpit/browser.h"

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

  void photograph(const std::string& name) const {
    browser.save_screenshot("/lab/screenshots/" + name + ".png");
  }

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
  ASSERT_TRUE(browser.shows(labelled("Connections"), "No connections yet"));

  const Process work = agent.start({"sha256sum", "/dev/zero"});
  EXPECT_THAT(fetch(agent, "example.org"), Prints("hello"));
  EXPECT_THAT(fetch(agent, "example.net"), FailsWith("curl"));
  EXPECT_TRUE(browser.shows(labelled("Connections"), "example.net\tdenied"));
  EXPECT_TRUE(browser.shows(labelled("Processes"), "sha256sum /dev/zero"));
  EXPECT_TRUE(eventually([&] { return browser.text(labelled("CPU") + " .figure"); },
                         testing::MatchesRegex("[1-9][0-9]*%")));
  photograph("agent");

  browser.click(labelled("Allow example.net"));
  EXPECT_TRUE(browser.shows("#notices", "website may now reach example.net"));
  EXPECT_THAT(fetch(agent, "example.net"), Prints("hello"));
  EXPECT_TRUE(browser.shows(labelled("Connections"), "example.net\tallowed"));
  use_by_keyboard(labelled("Deny example.org"));
  EXPECT_TRUE(browser.shows("#notices", "can no longer reach example.org"));
  EXPECT_THAT(fetch(agent, "example.org"), FailsWith("curl"));

  browser.click(labelled("Freeze website"));
  EXPECT_TRUE(browser.shows("header", "frozen"));
  EXPECT_EQ(agent.status().at("state"), "frozen");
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
  use_by_keyboard("dialog .danger");
  EXPECT_TRUE(browser.shows("main", "No agents"));
  EXPECT_THAT(ada.agentuser({"list", "--json"}), Prints("[]"));
}

TEST_F(Cockpit, AnOwnerAnswersAWaitingConnection) {
  const Agent agent = ada.create("asking", {"--network", "ask"});
  agent.run({"true"}).check();
  log_in(ada, "#/asking");
  ASSERT_TRUE(browser.shows(labelled("Waiting for an answer"), "Nothing is waiting"));
  Process curl = agent.start({"curl", "-sS", "http://example.net"});
  ASSERT_TRUE(browser.shows(labelled("Waiting for an answer"), "example.net"));
  photograph("ask");
  browser.click("[aria-label^='Allow once example.net']");
  EXPECT_THAT(curl.wait(), Prints("hello"));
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
  EXPECT_TRUE(browser.shows("table", markup));
  expect_no_markup();
  browser.click("a[href='#/odd']");
  EXPECT_TRUE(browser.shows(labelled("Processes"), R"(<img src=y>\x1b[31m)"));
  EXPECT_TRUE(browser.shows("main div:has(> .alert)", R"(<img src=y>\x1b[31m)"));
  EXPECT_TRUE(browser.shows(labelled("Connections"), R"(<img src=z>\x1b[2J)"));
  photograph("markup");
  browser.click(labelled("Destroy odd"));
  EXPECT_TRUE(browser.shows("dialog", markup));
  expect_no_markup();
}

TEST_F(Cockpit, AdministrativeAccessShowsEveryonesAgents) {
  const Person sam("sam", {"sudo"});
  const Change sudo("echo 'sam ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/sam",
                    "rm /etc/sudoers.d/sam");
  const Agent adas = ada.create("thesis", {"--expires", "30d"});
  adas.run({"true"}).check();
  sam.create("scripts");
  log_in(sam);
  ASSERT_TRUE(browser.shows("table", "scripts"));
  EXPECT_THAT(browser.text("main"), Not(HasSubstr("thesis")));

  const std::string background = "return getComputedStyle(document.body).backgroundColor";
  EXPECT_EQ(browser.evaluate(background), "rgb(240, 240, 240)");
  browser.leave_frame();
  browser.evaluate(R"(localStorage.setItem('shell:style', 'dark');
    dispatchEvent(new StorageEvent('storage', {key: 'shell:style'})))");
  browser.click("#super-user-indicator button");
  browser.click("[role=dialog] footer button");
  enter_page();
  EXPECT_TRUE(browser.shows("table", "thesis\tada"));
  EXPECT_EQ(browser.evaluate(background), "rgb(27, 29, 33)");
  photograph("everyone-dark");
  browser.click(labelled("Stop thesis"));
  EXPECT_TRUE(eventually([&] { return adas.status().at("state") == "stopped"; }));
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
    EXPECT_TRUE(browser.shows("main", "agentuserd does not answer"));
  }
  browser.click("main button");
  EXPECT_TRUE(browser.shows("main", "No agents"));
}

}  // namespace
}  // namespace agentuser::lab
