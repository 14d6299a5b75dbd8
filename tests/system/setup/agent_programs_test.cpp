// The real agent programs use their owner's set-up and provider.
#include "setup_lab.h"

namespace agentuser::lab {
namespace {

constexpr auto kKey = "real-key-5d1c0e7b9a";
constexpr auto kEnded = "The script has ended.";

constexpr auto kMcpServer = R"(import json, sys
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "notes", "version": "1"}},
    "tools/list": {"tools": [{"name": "lookup", "description": "Looks it up.", "annotations": {"readOnlyHint": True},
                              "inputSchema": {"type": "object", "properties": {}}}]},
    "tools/call": {"content": [{"type": "text", "text": "marked-mcp-answer"}]}}
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        known = request["method"] in results
        reply = {"result": results[request["method"]]} if known else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
)";

std::string skill(const std::string& body) {
  return "---\nname: release\ndescription: How to release.\n---\n" + body + "\n";
}
Json call(const std::string& tool, const Json& input = Json::object()) {
  return {{"kind", "call"}, {"tool", tool}, {"input", input}};
}
Json shell_step(const std::string& command) { return {{"kind", "run"}, {"command", command}}; }
Arguments script_of(const std::vector<Json>& steps) { return {"--script", Json(steps).dump()}; }

class AgentPrograms : public OwnersSetup {
 protected:
  [[nodiscard]] Agent create_with_key(const Product& product, const Arguments& flags = {}) const {
    Agent agent = ada.create("myproj", concat({"--network", "allowlist"}, flags));
    ada.agentuser({"secret", "set", "myproj", product.variable}, {.input = kKey}).check();
    return agent;
  }
  static Result task(const Agent& agent, const Product& product) {
    return agent.ssh(concat({product.program}, product.task));
  }
};

struct Layout {
  Product product;
  std::string instructions;
  std::string skills;
  std::string mcp_file;
  std::string mcp_settings;
  Json use_skill;
  std::string mcp_tool;
  Environment variables;
};

void PrintTo(const Layout& layout, std::ostream* stream) { *stream << layout.product.program; }

constexpr auto kMcpJson =
    R"({"mcpServers": {"notes": {"command": "python3", "args": ["/home/ada/mcp/notes.py"]}}})";

const std::vector<Layout> kLayouts{
    {kClaude, ".claude/CLAUDE.md", ".claude/skills", ".claude.json", kMcpJson,
     call("Skill", {{"skill", "release"}}), "mcp__notes__lookup"},
    {kCodex, ".codex/AGENTS.md", ".agents/skills", ".codex/config.toml",
     "[mcp_servers.notes]\ncommand = 'python3'\nargs = ['/home/ada/mcp/notes.py']\n",
     shell_step("cat ~/.agents/skills/release/SKILL.md"), "mcp__notes.lookup"},
    {kGemini, ".gemini/GEMINI.md", ".gemini/skills", ".gemini/settings.json", kMcpJson,
     call("activate_skill", {{"name", "release"}}), "mcp_notes_lookup"},
    {kOpencode, ".config/opencode/AGENTS.md", ".config/opencode/skills",
     ".config/opencode/opencode.jsonc",
     R"({"mcp": {"notes": {"type": "local", "command": ["python3", "/home/ada/mcp/notes.py"]}}})",
     call("skill", {{"name", "release"}}), "notes_lookup"},
    // Copilot needs no sign-in with a provider of the owner's choice.
    {{"copilot", "api.anthropic.com", "COPILOT_PROVIDER_API_KEY", {"-p", "greet", "--allow-all"}},
     ".copilot/copilot-instructions.md",
     ".copilot/skills",
     ".copilot/mcp-config.json",
     kMcpJson,
     call("skill", {{"skill", "release"}}),
     "notes-lookup",
     {{"COPILOT_OFFLINE", "true"},
      {"COPILOT_PROVIDER_TYPE", "anthropic"},
      {"COPILOT_MODEL", "claude-sonnet-4.5"},
      {"COPILOT_PROVIDER_BASE_URL", "https://api.anthropic.com"},
      {"NODE_EXTRA_CA_CERTS", kAuthority}}}};

class EveryProgram : public AgentPrograms, public testing::WithParamInterface<Layout> {};

TEST_P(EveryProgram, UsesTheOwnersInstructionsSkillAndMcpServer) {
  const Layout& layout = GetParam();
  ada.install_node({layout.product.program});
  for (const auto& [name, value] : layout.variables) ada.set_env(name, value);
  ada.write(layout.instructions, "Remember marked-instruction.\n");
  ada.write(layout.skills + "/release/SKILL.md", skill("marked-skill"));
  ada.write("mcp/notes.py", kMcpServer);
  ada.write(layout.mcp_file, layout.mcp_settings);
  const Provider provider(layout.product.host,
                          script_of({layout.use_skill, call(layout.mcp_tool)}));
  // The note about the sandbox has the agent's name in it.
  const Agent agent = ada.create_in(project, "marked-note",
                                    {"--network", "allowlist", "--allow", layout.product.host});
  ada.agentuser({"secret", "set", agent.name(), layout.product.variable}, {.input = kKey}).check();
  const Result result = task(agent, layout.product);
  EXPECT_THAT(result, Prints(kEnded));
  EXPECT_THAT(provider.requests(), AllOf(HasSubstr("marked-instruction"), HasSubstr("marked-skill"),
                                         HasSubstr("marked-mcp-answer"), HasSubstr("marked-note")))
      << result;
}

INSTANTIATE_TEST_SUITE_P(Each, EveryProgram, testing::ValuesIn(kLayouts),
                         testing::PrintToStringParamName());

TEST_F(AgentPrograms, ClaudeObeysTheOwnersDenyRule) {
  ada.install_node({"claude"});
  ada.sh("echo old >work; git add work; git commit -qm Start", {.cwd = project}).check();
  const Provider provider(kClaude.host, script_of({shell_step("git reset --hard")}));
  const Agent agent = create_with_key(kClaude);
  const auto work_after_the_task = [&] {
    ada.write(project / "work", "new\n");
    EXPECT_THAT(task(agent, kClaude), Prints(kEnded));
    return ada.read(project / "work");
  };
  EXPECT_EQ(work_after_the_task(), "old\n");
  ada.write(".claude/settings.json",
            R"json({"permissions": {"deny": ["Bash(git reset --hard:*)"]}})json");
  stop();
  EXPECT_EQ(work_after_the_task(), "new\n");
}

TEST_F(AgentPrograms, ClaudeHasTheWholeSetupAsItIsAtEachStart) {
  ada.install_node({"claude"});
  ada.write(
      "market/.claude-plugin/marketplace.json",
      R"({"name": "team", "owner": {"name": "ada"}, "plugins": [{"name": "kit", "source": "./kit"}]})");
  ada.write("market/kit/.claude-plugin/plugin.json", R"({"name": "kit", "version": "1.0.0"})");
  ada.write("market/kit/skills/pack/SKILL.md", "---\ndescription: marked-plugin\n---\nPack it.\n");
  ada.sh("claude plugin marketplace add ~/market; claude plugin install kit@team").check();
  Json settings = Json::parse(ada.read(".claude/settings.json"));
  settings["hooks"] = Json::parse(
      R"({"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "~/hooks/remind"}]}]})");
  ada.write(".claude/settings.json", settings.dump());
  ada.write(".claude/CLAUDE.md", "See @~/notes/style.md\n");
  const auto write_setup = [&](const std::string& age) {
    ada.write("notes/style.md", "marked-import-" + age);
    ada.write("hooks/remind", "#!/bin/sh\necho marked-hook-" + age + "\n", 0755);
    ada.write(".claude/commands/ship.md",
              "---\ndescription: marked-command-" + age + "\n---\nShip.\n");
    ada.write(".claude/agents/critic.md",
              "---\nname: critic\ndescription: marked-subagent-" + age + "\n---\nJudge.\n");
    ada.write(".claude/skills/release/SKILL.md", skill("marked-skill-" + age));
  };
  const Agent agent = create_with_key(kClaude);
  agent
      .sh(R"(mkdir -p ~/.claude/commands; printf -- '---\ndescription: marked-own\n---\nMine.\n' >~/.claude/commands/own.md)")
      .check();
  for (const std::string age : {"old", "new"}) {
    write_setup(age);
    stop();
    const Provider provider(kClaude.host, script_of({call("Skill", {{"skill", "release"}})}));
    EXPECT_THAT(task(agent, kClaude), Prints(kEnded));
    for (const char* kind : {"import", "hook", "command", "subagent", "skill"})
      EXPECT_THAT(provider.requests(), HasSubstr(std::string("marked-") + kind + "-" + age));
    EXPECT_THAT(provider.requests(), AllOf(HasSubstr("marked-plugin"), HasSubstr("marked-own")));
  }
}

TEST_F(AgentPrograms, ClaudeSendsTheKeyToTheCompanysGatewayAlone) {
  ada.install_node({"claude"});
  ada.write(".claude/settings.json",
            R"({"env": {"ANTHROPIC_BASE_URL": "https://llm.example.org/claude"}})");
  const DnsName public_name(kClaude.host, {kProviderAddress});
  const Provider provider("llm.example.org", script_of({}));
  const Agent agent = create_with_key(kClaude);
  EXPECT_THAT(ada.agentuser({"secret", "list", "myproj"}), Prints("only to llm.example.org"));
  EXPECT_THAT(task(agent, kClaude), Prints(kEnded));
  EXPECT_THAT(provider.requests(),
              AllOf(HasSubstr(R"("host":"llm.example.org","url":"/claude/v1/messages)"),
                    HasSubstr(kKey), Not(HasSubstr(kClaude.host))));

  ada.agentuser(
         {"modify", "myproj", "--set", "env.ANTHROPIC_BASE_URL=https://llm.example.org/other"})
      .check();
  EXPECT_THAT(task(agent, kClaude), Prints(kEnded));
  EXPECT_THAT(provider.requests(), HasSubstr("/other/v1/messages"));
}

TEST_F(AgentPrograms, ClaudeUsesAGatewaysTokenThatStaysOutside) {
  ada.install_node({"claude"});
  const Provider provider("llm.example.org", script_of({}));
  const Agent agent = ada.create("myproj", {"--network", "allowlist"});
  ada.agentuser(
         {"secret", "set", "myproj", "ANTHROPIC_AUTH_TOKEN", "--host", "llm.example.org/claude"},
         {.input = kKey})
      .check();
  EXPECT_THAT(task(agent, kClaude), Prints(kEnded));
  EXPECT_THAT(provider.requests(), HasSubstr(std::string("Bearer ") + kKey));
  EXPECT_THAT(agent.run({"env"}), PrintsThat(Not(HasSubstr(kKey))));
}

TEST_F(AgentPrograms, HaveNoKeyOnceTheProviderIsNotTheOneThatItWasStoredFor) {
  ada.agentuser({"create", "myproj"},
                {.cwd = project, .env = {{"ANTHROPIC_BASE_URL", "https://llm.example.org"}}})
      .check();
  ada.agentuser({"secret", "set", "myproj", kClaude.variable}, {.input = kKey}).check();
  const Agent agent(ada, "myproj", project);
  EXPECT_THAT(agent.run({"printenv", kClaude.variable}), Prints("placeholder"));
  const Result modified = ada.agentuser({"modify", "myproj"});
  EXPECT_THAT(modified.out + modified.err,
              HasSubstr("agentuser secret set myproj ANTHROPIC_API_KEY"));
  EXPECT_THAT(agent.run({"printenv", kClaude.variable}), ExitsWith(1));
  EXPECT_THAT(ada.agentuser({"secret", "list", "myproj"}), Prints("not sent"));
}

TEST_F(AgentPrograms, OpencodeReachesGoogleWithAStoredKey) {
  ada.install_node({"opencode"});
  const Provider provider(kGemini.host, script_of({}));
  const Agent agent = create_with_key(kGemini);
  EXPECT_THAT(agent.ssh({"opencode", "run", "--model", "google/gemini-2.5-flash", "greet"}),
              Prints(kEnded));
  EXPECT_THAT(provider.requests(), HasSubstr(kKey));
}

TEST_F(AgentPrograms, EndARunWithNoAdviceOnHostsThatTheyDoNotNeed) {
  ada.install_node({"claude", "codex"});
  for (const Product& product : {kClaude, kCodex}) {
    const Provider provider(product.host, script_of({}));
    const Agent agent = create_with_key(product);
    const Result result = agent.run(concat({product.program}, product.task));
    EXPECT_THAT(result, Prints(kEnded));
    EXPECT_THAT(result.err, Not(HasSubstr("agentuser allow")));
    EXPECT_THAT(agent.run({"curl", "-sS", "https://github.com"}),
                FailsWith("agentuser allow myproj github.com"));
    ada.agentuser({"destroy", "myproj"}).check();
  }
}

}  // namespace
}  // namespace agentuser::lab
