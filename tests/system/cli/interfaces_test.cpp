// The installed completions, manual pages and D-Bus description, against the real thing.
#include <sstream>

#include "support/lab.h"

namespace agentuser::lab {
namespace {

class Completion : public testing::TestWithParam<std::string> {};

TEST_P(Completion, CompletesCommandsFlagsValuesAndAgents) {
  const Person ada{"ada"};
  const Agent agent = ada.create("webshop");
  ada.agentuser({"secret", "set", "webshop", "SHOP_TOKEN"}, {.input = "x"}).check();
  ada.mkdir("somewhere");
  ada.write(".bashrc", ". /usr/share/bash-completion/bash_completion\nPS1='ready> '\n");
  ada.write(".zshrc", "autoload -U compinit; compinit -D\nPS1='ready> '\n");
  ada.write(".config/fish/config.fish",
            "set fish_autosuggestion_enabled 0\nfunction fish_prompt; echo 'ready> '; end\n");
  // With this directory in place, fish does not parse every manual page in the background.
  ada.mkdir(".local/share/fish/generated_completions");
  ada.mkdir(".cache/fish/generated_completions");

  const Terminal terminal = ada.terminal({GetParam(), "-i"});
  ASSERT_TRUE(terminal.shows("ready>"));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"destr", "destroy"},
      {"status w", "status webshop"},
      {"log -n 5 w", "log -n 5 webshop"},
      {"create x some", "create x somewhere/"},
      {"create x --netw", "create x --network"},
      {"create x --network al", "create x --network allowlist"},
      {"create x --share=ma", "create x --share=mapped"},
      {"modify --memory 1G w", "modify --memory 1G webshop"},
      {"modify webshop --preset gem", "modify webshop --preset gemini"},
      {"modify webshop --set files.g", "modify webshop --set files.git="},
      {"modify webshop --proj", "modify webshop --project"},
      {"modify --project some", "modify --project somewhere/"},
      {"diff -- some", "diff -- somewhere/"},
      {"secret set ANTH", "secret set ANTHROPIC_API_KEY"},
      {"secret rem", "secret remove"},
      {"secret remove webshop SH", "secret remove webshop SHOP_TOKEN"},
      {"run webshop -- whoam", "run webshop -- whoami"},
  };
  for (const auto& [typed, completed] : cases) {
    terminal.type("agentuser " + typed);
    terminal.press("Tab");
    ASSERT_TRUE(terminal.shows("agentuser " + completed, kWaitDeadline));
    terminal.press("C-u");
  }
}

INSTANTIATE_TEST_SUITE_P(In, Completion, testing::Values("bash", "zsh", "fish"),
                         [](const auto& shell) { return shell.param; });

TEST(ManualPages, RenderWithoutWarnings) {
  for (const std::string page : {"agentuser.1", "agentuser.toml.5", "agentuser-policy.5",
                                 "org.agentuser.Manager1.5", "agentuserd.8", "pam_agentuser.8"}) {
    const Result rendered = root().run({"man", "--warnings", page}, {.env = {{"MANWIDTH", "80"}}});
    EXPECT_THAT(rendered, Prints("SEE ALSO"));
    EXPECT_EQ(rendered.err, "") << page;
  }
}

/// One sorted line for each method and signal in the introspection XML on stdin.
constexpr auto kListMembers = R"(
import sys, xml.etree.ElementTree as tree
for member in sorted(tree.parse(sys.stdin).find("interface[@name='org.agentuser.Manager1']"),
                     key=lambda member: member.get("name")):
    print(member.get("name"), member.tag,
          [(arg.get("name"), arg.get("type"), arg.get("direction")) for arg in member.iter("arg")])
)";

TEST(BusDescription, MatchesTheLiveDaemon) {
  const auto members = [](const std::string& xml) {
    return root().run({"python3", "-c", kListMembers}, {.input = xml}).text();
  };
  const std::string live = members(root()
                                       .run({"busctl", "introspect", "--xml-interface",
                                             "org.agentuser.Manager1", "/org/agentuser/Manager1"})
                                       .text());
  EXPECT_THAT(live, testing::HasSubstr("Create method"));
  EXPECT_EQ(members(root().read("/usr/share/dbus-1/interfaces/org.agentuser.Manager1.xml")), live);

  const std::string manual = root().run({"man", "org.agentuser.Manager1"}).text();
  std::istringstream lines(live);
  for (std::string line; std::getline(lines, line);) {
    EXPECT_THAT(manual, testing::HasSubstr(line.substr(0, line.find(' '))));
  }
}

}  // namespace
}  // namespace agentuser::lab
