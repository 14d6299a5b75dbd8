// The Cockpit page in the virtual machine, whose kernel counts memory.
#include "support/browser.h"

namespace agentuser::lab {
namespace {

TEST(Page, ShowsTheMemoryThatAnAgentHolds) {
  const Person ada("ada");
  const Person viewer("viewer", {"users"});
  const Change service("echo ada:correct-horse | chpasswd; systemctl start cockpit.socket",
                       "systemctl stop cockpit.socket cockpit");
  const Agent agent = ada.create("site", {"--network", "none"});
  Process holder = agent.start(
      {"perl", "-e", R"($| = 1; vec($held, 200 << 20, 8) = 1; print "holding\n"; sleep)"},
      {.timeout = 900s});
  holder.wait_for_output("holding");

  const Browser browser(viewer);
  browser.open("http://localhost:9090/cockpit/@localhost/agentuser/index.html");
  browser.type("#login-user-input", "ada");
  browser.type("#login-password-input", std::string("correct-horse") + Browser::kEnter);
  const auto mebibytes_in = [&](const std::string& selector) {
    EXPECT_TRUE(
        eventually([&] { return browser.text(selector); }, testing::HasSubstr("MiB"), 300s));
    const std::string text = browser.text(selector);
    return std::stod(text.substr(text.find_first_of("0123456789")));
  };
  const double listed = mebibytes_in("[data-heading=Memory]");
  const double counted =
      std::stod(root().sh("cat /sys/fs/cgroup/agentuser.slice/*/*.slice/memory.current").text()) /
      (1 << 20);
  EXPECT_GT(listed, 200);
  EXPECT_NEAR(listed, counted, 5);
  browser.click("a[href='#/site']");
  EXPECT_NEAR(mebibytes_in("[aria-label=Memory] .figure"), counted, 5);
}

}  // namespace
}  // namespace agentuser::lab
