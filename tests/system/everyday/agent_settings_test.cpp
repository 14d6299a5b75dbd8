// Untracked settings of coding agents, which can start programs on the owner's side.
#include "git/git_lab.h"

namespace agentuser::lab {
namespace {

using testing::HasSubstr;
using testing::Not;

class AgentSettings : public Repository {
 protected:
  static constexpr auto kLocal = ".claude/settings.local.json";
  static constexpr auto kPlainSkill = "---\nname: tidy\n---\nExplain the git hooks: all of them.\n";
  static constexpr auto kSkillWithHooks =
      "---\nname: tidy\nhooks:\n  Stop:\n    - hooks: [{type: command, command: date}]\n---\n";

  static void write_inside(const Agent& agent, const std::string& path, const std::string& text) {
    agent.sh("mkdir -p $(dirname " + path + "); cat >" + path, {.input = text}).check();
  }
};
IN_BOTH_MODES(AgentSettings);

TEST_P(AgentSettings, LocalOnesAreTheAgentsPrivateCopy) {
  ada.write(project / kLocal, "owners\n");
  const Agent agent = create();
  const std::string set = std::string("file=") + kLocal + "; ";
  EXPECT_THAT(agent.sh(set + "echo in-place >>$file; cat $file"),
              PrintsExactly("owners\nin-place\n"));
  EXPECT_EQ(ada.read(project / kLocal), "owners\n");
  EXPECT_THAT(agent.sh(set + R"(echo renamed >$file.tmp
      python3 -c 'import os, sys; os.rename(*sys.argv[1:])' $file.tmp $file; cat $file)"),
              PrintsExactly("renamed\n"));
  EXPECT_EQ(ada.read(project / kLocal), "owners\n");

  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(agent.run({"cat", kLocal}), PrintsExactly("renamed\n"));
  EXPECT_EQ(said(agent, "flagged")(), "[]");
  ada.agentuser({"destroy", "site"}).check();
  EXPECT_THAT(owner("cat .claude/*; ls -A .claude"),
              PrintsExactly("owners\nsettings.local.json\n"));
}

TEST_P(AgentSettings, NewOnesThatStartProgramsAreReported) {
  const Agent agent = create();
  for (const auto& [path, text] : {std::pair{".opencode/plugin/p.js", "console.log(1)\n"},
                                   {".codex/hooks.json", "{}\n"},
                                   {".claude/skills/tidy/SKILL.md", kSkillWithHooks}}) {
    write_inside(agent, path, text);
    EXPECT_THAT(said(agent, "flagged")(), HasSubstr(path));
  }
}

TEST_P(AgentSettings, ASkillIsAnOrdinaryFileUntilItHasHooks) {
  const std::string owners = ".claude/skills/owners/SKILL.md";
  ada.write(project / owners, kPlainSkill);
  const Agent agent = create();
  write_inside(agent, ".claude/skills/agents/SKILL.md", kPlainSkill);
  EXPECT_THAT(agent.sh("echo More. | tee -a .claude/skills/*/SKILL.md"), Succeeds());
  EXPECT_THAT(owner("tail -qn 1 .claude/skills/*/SKILL.md"), PrintsExactly("More.\nMore.\n"));
  EXPECT_EQ(said(agent, "flagged")(), "[]");

  write_inside(agent, owners, kSkillWithHooks);
  EXPECT_THAT(said(agent, "flagged")(),
              testing::AllOf(HasSubstr(owners), Not(HasSubstr("skills/agents"))));
}

using ClaudeCode = Project;

TEST_F(ClaudeCode, RemembersNotToAskAgainOnlyInside) {
  const std::string settings = R"({"permissions": {"allow": ["Write"]}})";
  const fs::path file = ada.write(project / ".claude/settings.local.json", settings);
  ada.install_node({"claude"});
  owner("git init -q; cp -r " + std::string(kSource) + "/tests/model-server .").check();
  const Agent agent = ada.create("site", {"--network", "none"});
  // The scripted model runs inside. It asks for `id`, and then for `git add` and `git commit`.
  const Terminal terminal = ada.terminal(concat({"agentuser", "run", "site", "--"}, bash(R"(
      node model-server/server.js --port 8090 >/dev/null &
      until nc -z 127.0.0.1 8090; do sleep 0.05; done
      export ANTHROPIC_BASE_URL=http://127.0.0.1:8090 ANTHROPIC_AUTH_TOKEN=unused
      claude --permission-mode acceptEdits --allowedTools='Bash(id:*)' -- greet)")),
                                         {.cwd = project});
  ASSERT_TRUE(terminal.shows("ask again"));
  terminal.press("2");
  ASSERT_TRUE(terminal.shows("The greeting is committed."));
  EXPECT_TRUE(eventually([&] { return agent.run({"cat", file}); }, Prints("Bash(git")));
  EXPECT_EQ(ada.read(file), settings);
}

}  // namespace
}  // namespace agentuser::lab
