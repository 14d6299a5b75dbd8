// diff, apply and discard as commands, and the question that ends `run --rm --share review`.
#include "support/lab.h"

namespace agentuser::lab {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ReviewCommands : public testing::Test {
 protected:
  ReviewCommands() {
    for (const char* name : {"kept", "edited", "gone", "sub/deep"})
      ada.write(project / name, "1\n");
  }

  [[nodiscard]] Result in_project(const Arguments& arguments) const {
    return ada.agentuser(arguments, {.cwd = project});
  }

  /// Edits a file in a throwaway agent, up to the question.
  [[nodiscard]] Terminal edit_and_end() const {
    return ada.terminal(
        {"agentuser", "run", "--rm", "--share", "review", "--", "sed", "-i", "s/1/two/", "edited"},
        {.cwd = project});
  }

  Person ada{"ada"};
  fs::path project = ada.mkdir("src/draft");
};

TEST_F(ReviewCommands, TheDiffIsAPatchThatGivesWhatTheAgentSees) {
  const Agent agent = ada.create("draft", {"--share", "review"});
  agent
      .sh("echo 2 >>edited; rm gone; chmod +x kept; ln -s kept link; mkdir new; "
          "printf 'a\\r\\n\\e[2J' >$'new/odd \\e name'")
      .check();
  const std::string listing =
      "find . -type f -o -type l | sort | xargs -d '\\n' stat -c '%a %N'; "
      "cat edited new/*";
  EXPECT_THAT(ada.sh("agentuser diff draft >patch; cp -a src/draft copy; cd copy; umask 022; "
                     "git apply ../patch; " +
                     listing),
              PrintsExactly(agent.sh(listing).out));

  EXPECT_THAT(in_project({"diff", "draft"}), PrintsThat(Not(HasSubstr("\033"))));
  EXPECT_THAT(in_project({"diff", "draft", "--stat"}),
              PrintsThat(AllOf(ContainsRegex("modified +edited +\\+1\n"),
                               ContainsRegex("deleted +gone +-1\n"), HasSubstr("0644 -> 0755"))));
  const Json changes = Json::parse(in_project({"diff", "draft", "edited", "--json"}).text());
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0]["change"], "modified");
  EXPECT_EQ(changes[0]["hunks"], "@@ -1 +1,2 @@\n 1\n+2\n");
}

TEST_F(ReviewCommands, ApplyAndDiscardTakePathsAndKeepConflicts) {
  const Agent agent = ada.create("draft", {"--share", "review"});
  agent.sh("echo agent | tee kept edited sub/deep").check();
  ada.write(project / "edited", "owner\n");
  EXPECT_THAT(in_project({"apply", "draft", "typo"}), FailsWith("has not changed typo"));
  EXPECT_EQ(agent.status()["state"], "running");

  EXPECT_THAT(ada.agentuser({"apply", "draft", "deep"}, {.cwd = project / "sub"}),
              PrintsExactly("Applied 1 change.\n"));
  EXPECT_THAT(in_project({"discard", "draft", "kept"}), PrintsExactly("Discarded 1 change.\n"));
  EXPECT_THAT(in_project({"apply", "draft"}), AllOf(ExitsWith(1), FailsWith("conflict  edited")));
  EXPECT_THAT(ada.sh("cat sub/deep kept edited", {.cwd = project}),
              PrintsExactly("agent\n1\nowner\n"));

  EXPECT_THAT(in_project({"destroy", "draft"}), FailsWith("--force"));
  EXPECT_THAT(in_project({"discard", "draft"}), Succeeds());
  EXPECT_THAT(in_project({"diff", "draft", "--json"}), PrintsExactly("[]\n"));
  EXPECT_THAT(in_project({"destroy", "draft"}), Succeeds());
}

TEST_F(ReviewCommands, RunRmAsksWhatToDoWithTheChanges) {
  for (const std::string answer : {"d", "a"}) {
    const Terminal terminal = edit_and_end();
    ASSERT_TRUE(terminal.shows("[k]eep for later?"));
    terminal.enter("s");
    ASSERT_TRUE(terminal.shows("+two\n[a]pply"));
    terminal.enter(answer);
    EXPECT_THAT(terminal.wait(), Succeeds());
    EXPECT_EQ(ada.read(project / "edited"), answer == "a" ? "two\n" : "1\n");
    EXPECT_THAT(ada.agentuser({"list"}), PrintsExactly(""));
  }
}

TEST_F(ReviewCommands, RunRmKeepsChangesThatNobodyDecidedAbout) {
  EXPECT_THAT(in_project({"run", "--rm", "--share", "review", "--", "true"}), Succeeds());
  EXPECT_THAT(ada.agentuser({"list"}), PrintsExactly(""));
  const Result result = in_project({"run", "--rm", "--share", "review", "--", "touch", "new"});
  EXPECT_THAT(result, PrintsExactly(""));
  EXPECT_THAT(result.err, HasSubstr("agentuser apply draft"));
  EXPECT_THAT(in_project({"diff", "draft", "--stat"}), Prints("new"));
  EXPECT_THAT(in_project({"destroy", "draft", "--force"}), Succeeds());
  EXPECT_FALSE(fs::exists(project / "new"));
}

}  // namespace
}  // namespace agentuser::lab
