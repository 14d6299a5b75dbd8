// Commands that leave NAME out, inside a project and outside one.
#include <nlohmann/json.hpp>

#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ImpliedName : public testing::Test {
 protected:
  Result inside(const Arguments& arguments, const std::string& input = "") const {
    return ada.agentuser(arguments, {.cwd = below, .input = input});
  }

  Person ada{"ada"};
  fs::path below = ada.mkdir("src/site/docs");
  Agent other = ada.create("other");
  Agent site = ada.create("site", {"--share", "review", "--network", "allowlist"});
};

TEST_F(ImpliedName, EachCommandFindsTheAgentOfTheProjectAndFailsOutsideOne) {
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"status"}, "agent-site"},
      {{"log", "-n", "50"}, "Create site"},
      {{"modify", "--set", "env.A=b"}, "Modified agent-site."},
      {{"sync"}, "of agent-site."},
      {{"learn", "--", "true"}, ""},
      {{"freeze"}, "Froze agent-site."},
      {{"thaw"}, "Thawed agent-site."},
      {{"stop"}, "Stopped agent-site."},
      {{"allow", "example.org"}, "Allowed example.org for agent-site."},
      {{"deny", "example.net:80"}, "Denied example.net:80 for agent-site."},
      {{"secret", "set", "SHOP_TOKEN"}, "Stored SHOP_TOKEN."},
      {{"secret", "list"}, "SHOP_TOKEN"},
      {{"secret", "remove", "SHOP_TOKEN"}, "Removed SHOP_TOKEN."},
      {{"diff", "--json"}, "[]"},
      {{"apply"}, "Nothing to apply."},
      {{"discard"}, "of agent-site."},
  };
  for (const auto& [command, output] : cases) {
    EXPECT_THAT(ada.agentuser(command),
                AllOf(ExitsWith(2), FailsWith("none of your agents has this directory"),
                      FailsWith("try: cd to the project")));
    EXPECT_THAT(inside(command, "value"), Prints(output));
  }
  EXPECT_THAT(ada.agentuser({"run", "--", "true"}), ExitsWith(125));
  EXPECT_THAT(inside({"run", "--", "whoami"}), Prints("agent-site"));
}

TEST_F(ImpliedName, CreateAndDestroyStillNeedOneAndAGivenNameWins) {
  for (const char* command : {"create", "destroy"})
    EXPECT_THAT(inside({command}), AllOf(ExitsWith(2), FailsWith("NAME is required")));
  EXPECT_THAT(inside({"destroy", "other"}), Prints("Destroyed agent-other."));
}

TEST_F(ImpliedName, PathsFollowTheMarkUnlessTheFirstIsAnAgent) {
  site.sh("touch docs/one docs/two docs/site").check();
  EXPECT_THAT(
      inside({"diff", "--stat", "--", "one", "./site"}),
      PrintsThat(AllOf(HasSubstr("docs/one"), HasSubstr("docs/site"), Not(HasSubstr("docs/two")))));
  EXPECT_THAT(inside({"diff", "--stat", "--", "site"}), Prints("docs/two"));
  EXPECT_THAT(ada.agentuser({"diff", "--stat", "--", "site", "docs/two"}), Prints("docs/two"));
  EXPECT_THAT(root().agentuser({"diff", "--stat", "--", "site"}), Prints("docs/two"));
  EXPECT_THAT(ada.agentuser({"diff", "--", "one"}),
              AllOf(ExitsWith(1), FailsWith("there is no agent named 'one'")));

  ada.write(below / "other", "");
  EXPECT_THAT(inside({"discard", "--", "other"}),
              AllOf(ExitsWith(2), FailsWith("both an agent and a path")));
  fs::remove(below / "other");
  EXPECT_THAT(inside({"discard", "--", "other"}), FailsWith("review"));

  EXPECT_THAT(inside({"apply", "--", "one"}), Succeeds());
  EXPECT_THAT(inside({"discard", "--", "two"}), Succeeds());
  EXPECT_THAT(ada.run({"ls", below}), PrintsExactly("one\n"));
  EXPECT_THAT(site.run({"ls", "docs"}), PrintsExactly("one\nsite\n"));
}

TEST_F(ImpliedName, ANameWithItsOperandForgottenIsNotAHostOrAVariable) {
  for (const char* name : {"site", "other", "mistyped"}) {
    EXPECT_THAT(inside({"allow", name}), AllOf(ExitsWith(2), FailsWith("HOST is required")));
    EXPECT_THAT(inside({"secret", "set", name}, "value"),
                AllOf(ExitsWith(2), FailsWith("VARIABLE is required")));
  }
  EXPECT_THAT(inside({"secret", "list", "--json"}), PrintsExactly("[]\n"));
  EXPECT_THAT(inside({"allow", "site", "mistyped"}), Prints("Allowed mistyped"));
  EXPECT_THAT(inside({"secret", "set", "site", "mistyped"}, "value"), Prints("Stored mistyped"));
}

TEST_F(ImpliedName, InAMovedProjectTheErrorSaysHowToFollowIt) {
  ada.sh("mv src/site src/shop").check();
  const Options there{.cwd = "src/shop"};
  EXPECT_THAT(ada.agentuser({"status"}, there), FailsWith("agentuser modify site --project DIR"));
  ada.agentuser({"modify", "site", "--project", "."}, there).check();
  EXPECT_THAT(ada.agentuser({"status"}, there), Prints("agent-site"));
}

}  // namespace
}  // namespace agentuser::lab
