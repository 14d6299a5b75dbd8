// With the real agent programs, each prompt is a step.
#include "history/history_lab.h"
#include "support/model.h"

namespace agentuser::lab {
namespace {

class Prompts : public History {
 protected:
  void store_key(const Product& product) {
    ada.install_node({product.program});
    command({"secret", "set", "--all", product.variable}, "real-key").check();
  }
  using History::command;
  Result command(const Arguments& arguments, const std::string& input) const {
    return ada.agentuser(arguments, {.cwd = project, .input = input});
  }

  /// One session of Claude Code gets three prompts, and each undo then restores the tree before
  /// one.
  void ruin_and_undo(const std::string& run) {
    const std::vector<std::pair<std::string, std::string>> tasks{
        {"Rename the second line", "sed -i 's/^2$/two/' src/main.c"},
        {"Start afresh", "git reset --hard HEAD~1 && git clean -fdx"},
        {"Tidy everything away", "find . -mindepth 1 -delete; true"}};
    Json script = Json::array();
    for (const auto& [prompt, action] : tasks)
      script.push_back({{"kind", "run"}, {"command", action}, {"prompt", prompt}});
    const Provider provider(kClaude.host, {"--script", script.dump()});
    const Terminal terminal = ada.terminal(
        bash(
            "cat | agentuser " + run +
            " -- claude -p --dangerously-skip-permissions --verbose --input-format stream-json "
            "--output-format stream-json | jq --unbuffered -r 'select(.type == \"result\").type' | "
            "stdbuf -oL nl -w1 -s-"),
        {.cwd = project});
    std::vector<std::string> trees;
    for (const auto& task : tasks) {
      trees.push_back(tree());
      terminal.enter(
          Json{{"type", "user"}, {"message", {{"role", "user"}, {"content", task.first}}}}.dump());
      ASSERT_TRUE(terminal.shows(std::to_string(trees.size()) + "-result"));
    }
    terminal.press("C-d");
    EXPECT_THAT(terminal.wait(), AllOf(Prints("work that git did not have: the repository"),
                                       Prints("notes.txt"), Prints("--to 0")));
    EXPECT_THAT(owner("ls; git log"), FailsWith("not a git repository"));

    const Json listed = steps();
    ASSERT_EQ(listed.size(), 3) << listed;
    for (std::size_t step = 3; step > 0; --step) {
      EXPECT_EQ(listed[3 - step].at("label"), tasks[step - 1].first);
      EXPECT_THAT(command({"undo"}), Prints("Undid step " + std::to_string(step)));
      EXPECT_EQ(tree(), trees[step - 1]);
    }
    EXPECT_THAT(owner("git log -1 --format=%s; cat notes.txt"), Prints("Unpushed\nmy notes"));
  }
};

INSTANTIATE_TEST_SUITE_P(, Prompts, testing::Values("acl"));

TEST_P(Prompts, ClaudeRuinsTheProjectInThreeSteps) {
  owner(kMakeRepository).check();
  store_key(kClaude);
  ada.create("site");
  ruin_and_undo("run site");
}

TEST_P(Prompts, TheSameWorksAfterRunRm) {
  owner(kMakeRepository).check();
  store_key(kClaude);
  ruin_and_undo("run --rm --share mapped");
}

TEST_P(Prompts, CodexAndGeminiLabelTheirSteps) {
  owner(kMakeRepository).check();
  store_key(kCodex);
  store_key(kGemini);
  const Agent agent = ada.create("site");
  for (const Product& product : {kCodex, kGemini}) {
    SCOPED_TRACE(product.program);
    const Provider provider(product.host);
    agent.run(concat({product.program}, product.task)).check();
    EXPECT_EQ(steps()[0].at("label"), "greet");
    EXPECT_THAT(command({"undo"}), Prints("removed   greeting.txt"));
  }
  EXPECT_EQ(steps().size(), 2);
}

}  // namespace
}  // namespace agentuser::lab
