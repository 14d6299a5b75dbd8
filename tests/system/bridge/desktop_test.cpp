// Notifications, the browser and the clipboard.
#include "desktop.h"

#include "admin/administration.h"
#include "forge.h"
#include "support/model.h"

namespace agentuser::lab {
namespace {

constexpr char kReadImage[] = "xclip -selection clipboard -o -t image/png";

fs::path make_image(const Person& owner) {
  owner
      .run({"python3", "-c",
            "from PIL import Image; Image.new('RGB', (40, 30), 'red').save('shot.png')"})
      .check();
  return owner.home() / "shot.png";
}

TEST(Notification, HasButtonsThatAnswerAWaitingConnection) {
  Person ada("ada");
  const Agent agent = ada.create("myproj", {"--network", "ask"});
  const Arguments curl{"curl", "-sS", "https://example.org/"};
  EXPECT_THAT(agent.run(curl), FailsWith("Could not resolve host"));
  // The gateway looks for a desktop once a second at most.
  const auto waiting_curl = [&](const Desktop& desktop) {
    const std::size_t before = desktop.notifications().size();
    Process process = agent.start(curl);
    EXPECT_TRUE(eventually([&] {
      if (!process.running()) process = agent.start(curl);
      return desktop.notifications().size() > before;
    }));
    return process;
  };
  {
    const Desktop desktop(ada, 71);
    Process refused = waiting_curl(desktop);
    ASSERT_TRUE(desktop.press("example.org:443", "Deny"));
    EXPECT_THAT(refused.wait(), FailsWith("reset by peer"));
    Process once = waiting_curl(desktop);
    ASSERT_TRUE(desktop.press("myproj is waiting to connect", "Allow once"));
    EXPECT_THAT(once.wait(), Prints("hello from example.org"));
  }
  const Desktop next_login(ada, 72);
  Process always = waiting_curl(next_login);
  ASSERT_TRUE(next_login.press("example.org:443", "Always allow"));
  EXPECT_THAT(always.wait(), Prints("hello from example.org"));
  EXPECT_EQ(agent.status()["settings"]["network"]["allow"], Json::array({"example.org"}));

  ada.agentuser({"modify", "myproj", "--set", "desktop.notify=false"}).check();
  EXPECT_TRUE(eventually(
      [&] {
        return agent.run({"curl", "-sS", "https://example.net/"});
      },
      FailsWith("Could not resolve host")));
  EXPECT_THAT(next_login.notifications(), Not(HasSubstr("example.net")));
}

TEST(Notification, NamesAFlaggedFileAsTextAndFreezesTheAgent) {
  Person ada("ada");
  const Desktop desktop(ada, 71);
  const Agent agent = ada.create("myproj");
  const Process busy =
      agent.start(bash("mkdir '<b>x'; echo id >'<b>x/.envrc'; exec sleep infinity"));
  ASSERT_TRUE(desktop.press("&lt;b&gt;x/.envrc", "Freeze"));
  EXPECT_TRUE(eventually([&] { return state_of(agent); }, "frozen"));
}

// A container enforces no limit, so root sends the daemon's word. The area `machine` has the
// daemon's part.
TEST(Notification, SaysThatALimitWasReached) {
  Person ada("ada");
  const Desktop desktop(ada, 71);
  const Agent agent = ada.create("myproj");
  const Process busy = keep_busy(agent);
  const std::string socket =
      "/run/agentuser/sandboxes/" + std::to_string(agent.uid()) + "/gateway/bridge";
  root()
      .run({"socat", "-u", "-", "UNIX-CONNECT:" + socket + ",type=5"}, {.input = "limit memory"})
      .check();
  ASSERT_TRUE(desktop.press("agentuser modify myproj --memory", "Freeze"));
  EXPECT_TRUE(eventually([&] { return state_of(agent); }, "frozen"));
}

TEST(Browser, OpensAWebAddressOnlyAsTheOwnerChose) {
  Person ada("ada");
  const Agent agent = ada.create("myproj", {"--preset", "claude"});
  EXPECT_THAT(agent.run({"xdg-open", "https://example.org/0"}),
              FailsWith("outside the sandbox, open https://example.org/0"));

  const Desktop desktop(ada, 71);
  const auto opened = [&] { return desktop.opened(); };
  EXPECT_THAT(agent.ssh({"xdg-open", "https://example.org/1"}), Succeeds());
  ASSERT_TRUE(desktop.press("https://example.org/1", "Ignore"));
  EXPECT_THAT(agent.run({"python3", "-m", "webbrowser", "https://example.org/2?a=$HOME&b='c d'"}),
              Succeeds());
  ASSERT_TRUE(desktop.press("https://example.org/2", "Open"));
  const std::string second = "https://example.org/2?a=%24HOME&b=%27c%20d%27\n";
  EXPECT_TRUE(eventually(opened, second));

  ada.agentuser({"modify", "myproj", "--set", "desktop.open_urls=always", "--set",
                 "network.deny=example.net"})
      .check();
  const fs::path page = ada.write("page.html", "<p>private</p>");
  for (const std::string& address :
       {"file://" + page.string(), "FILE:" + page.string(), page.string(),
        std::string("javascript://example.org/%0aalert(1)"), std::string("--manual")}) {
    EXPECT_THAT(agent.run({"xdg-open", address}), FailsWith("only an http or https address"));
  }
  EXPECT_THAT(agent.run({"xdg-open", "https://example.net/3"}), Succeeds());
  ASSERT_TRUE(desktop.press("https://example.net/3", "Ignore"));
  EXPECT_THAT(agent.run({"xdg-open", "http://localhost:3000/"}), Succeeds());
  EXPECT_TRUE(eventually(opened, second + "http://localhost:3000/\n"));
  EXPECT_TRUE(
      eventually([&] { return bridge_log(agent); }, HasSubstr("opened http://localhost:3000/")));

  ada.agentuser({"modify", "myproj", "--set", "desktop.open_urls=never"}).check();
  EXPECT_THAT(agent.run({"xdg-open", "https://example.org/4"}), FailsWith("never"));
}

TEST(Clipboard, GivesClaudeCodeAnImageAtCtrlV) {
  Person ada("ada");
  ada.install_node({"claude"});
  const Desktop desktop(ada, 71);
  const Provider provider(kClaude.host);
  const Agent agent = ada.create("myproj");
  ada.agentuser({"secret", "set", "myproj", kClaude.variable}, {.input = "key"}).check();
  const Process holder = desktop.copy(make_image(ada), "image/png");
  const Terminal terminal = ada.terminal({"agentuser", "run", "myproj", "--", "claude"});
  ASSERT_TRUE(terminal.shows(kClaude.prompt));
  EXPECT_THAT(agent.sh(kReadImage), FailsWith("only just after Ctrl-V"));

  terminal.press("C-v");
  ASSERT_TRUE(terminal.shows("[Image #1]"));
  terminal.press("Enter");
  EXPECT_TRUE(eventually([&] { return provider.requests(); }, HasSubstr("image/png")));
  EXPECT_TRUE(
      eventually([&] { return agent.sh(kReadImage); }, FailsWith("only just after Ctrl-V")));
}

TEST(Clipboard, GivesNoTextAndNothingForAnotherPersonsKeys) {
  Person ada("ada");
  const Desktop desktop(ada, 71);
  const Agent agent = ada.create("myproj");
  const fs::path image = make_image(ada);
  const std::string digest = ada.sh("sha256sum <shot.png").text();
  const std::string read = kReadImage + std::string(" | sha256sum");
  const Process holder = desktop.copy(image, "image/png");
  const auto paste_as = [&](const User& user, const std::string& keys = "\026") {
    const Terminal terminal = user.terminal({"agentuser", "run", "myproj", "--", "bash", "-c",
                                             "stty raw; echo ready; head -c1 >/dev/null; " + read},
                                            {.env = {{"DISPLAY", ":71"}}});
    EXPECT_TRUE(terminal.shows("ready"));
    terminal.type(keys);
    return terminal.wait().out;
  };
  EXPECT_THAT(paste_as(root()), HasSubstr("only just after Ctrl-V"));
  EXPECT_THAT(paste_as(ada, "::118;5u"), HasSubstr("only just after Ctrl-V"));
  EXPECT_THAT(paste_as(ada), HasSubstr(digest));

  ada.agentuser({"modify", "myproj", "--set", "desktop.clipboard=always"}).check();
  EXPECT_TRUE(eventually([&] { return agent.ssh(bash(read)); }, Prints(digest)));
  const Process text = desktop.copy(ada.write("password", "hunter2"), "UTF8_STRING");
  EXPECT_THAT(ada.sh(kReadImage), Prints("hunter2"));
  EXPECT_THAT(agent.sh(kReadImage), FailsWith("holds no PNG image"));
  EXPECT_THAT(agent.sh("xclip -selection clipboard -o"), FailsWith("only a PNG image"));

  ada.agentuser({"modify", "myproj", "--set", "desktop.clipboard=never"}).check();
  EXPECT_THAT(paste_as(ada), HasSubstr("may not read the clipboard"));
}

}  // namespace
}  // namespace agentuser::lab
