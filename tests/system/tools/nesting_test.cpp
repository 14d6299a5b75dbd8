// Programs that make a sandbox of their own need user namespaces.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

const Arguments kBubblewrap = {"bwrap", "--unshare-all", "--ro-bind", "/",    "/",     "--proc",
                               "/proc", "--dev",         "/dev",      "echo", "nested"};
const Arguments kChromium = {"chromium",
                             "--headless",
                             "--disable-gpu",
                             "--no-first-run",
                             "--disable-background-networking",
                             "--disable-component-update",
                             "--dump-dom",
                             "data:text/html,<script>document.write(6 * 7)</script>"};

TEST(Nesting, WorksWithUserNamespaces) {
  const Person ada("ada");
  const Agent agent =
      ada.create("myproj", {"--network", "none", "--set", "sandbox.user_namespaces=true"});
  EXPECT_THAT(agent.run(kBubblewrap), Prints("nested"));
  EXPECT_THAT(agent.run(kChromium), Prints("42"));
}

TEST(Nesting, FailsWithoutThemAsTheManualSays) {
  const Person ada("ada");
  const Agent agent = ada.create("myproj", {"--network", "none"});
  const std::string manual = root().read(fs::path(kSource) / "docs/tools.md");
  for (const auto& [command, message] :
       {std::pair{kBubblewrap, "No permissions to create"}, {kChromium, "No usable sandbox"}}) {
    EXPECT_THAT(agent.run(command), FailsWith(message));
    EXPECT_THAT(manual, testing::HasSubstr(message));
  }
  EXPECT_THAT(agent.run(concat(kChromium, {"--no-sandbox"})), Prints("42"));
}

}  // namespace
}  // namespace agentuser::lab
