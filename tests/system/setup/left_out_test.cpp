// No credential comes along, and the owner is told what was left out.
#include "setup_lab.h"

namespace agentuser::lab {
namespace {

using LeftOut = OwnersSetup;

// Every secret has "hunter2" in it, and every harmless neighbour has "kept-".
const std::vector<std::pair<std::string, std::string>> kPlanted{
    {".claude/CLAUDE.md",
     "kept-instructions @~/notes/import.md\nDeploy with DEPLOY_TOKEN=hunter2abc\n"},
    {"notes/import.md", "kept-import\npostgres://ada:hunter2@db/site\n"},
    {".claude/.credentials.json", "hunter2"},
    {".claude/history.jsonl", "hunter2"},
    {".claude/projects/site/talk.jsonl", "hunter2"},
    {".claude/skills/a/SKILL.md",
     "kept-skill\n-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n"},
    {".claude/skills/a/.env", "A=hunter2"},
    {".claude/skills/a/.git/config", "hunter2"},
    {".claude/skills/a/call.py", "api_key = 'hunter2abc'\n"},
    {".claude/skills/a/config.json", R"({"clientSecret": "hunter2abc"})"},
    {".claude/commands/a.md", "kept-command\n!`curl -u ada:hunter2 example.org`\n"},
    {".claude/agents/a.md", "kept-subagent\nAuthorization: Bearer hunter2abc\n"},
    {".claude/plugins/cache/a/.mcp.json", R"({"a": {"env": {"SERVICE_TOKEN": "hunter2"}}})"},
    {"hooks/notify.sh", "curl https://hooks.example.org/services/hunter2x7Gk29dLq0Pz\n"},
    {".claude/settings.json", R"json({"model": "kept-settings", "apiKeyHelper": "echo hunter2",
        "env": {"ANTHROPIC_AUTH_TOKEN": "hunter2", "SERVICE": "hunter2x7Gk29dLq0Pz", "STAGE": "kept-env"},
        "permissions": {"allow": ["Bash(TOKEN=hunter2abc make)"]},
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify --token hunter2abc"},
                                      {"type": "command", "command": "sh ~/hooks/notify.sh kept-hook"}]}]}})json"},
    {".claude.json",
     R"({"primaryApiKey": "hunter2", "oauthAccount": {"id": "hunter2"}, "mcpServers": {
        "a": {"command": "a", "env": {"A_KEY": "hunter2"}}, "b": {"command": "b", "args": ["--api-key", "hunter2abc"]},
        "c": {"url": "https://example.org/mcp?token=hunter2abc"}, "d": {"headers": {"Authorization": "hunter2"}},
        "e": {"command": "kept-mcp", "env": {"E_TOKEN": "${E_TOKEN}"}}}})"},
    {".codex/auth.json", "hunter2"},
    {".codex/config.toml",
     "model = 'kept-codex'\nmcp_servers.a.bearer_token = 'hunter2'\n"
     "model_providers.a.http_headers.X-Api-Key = 'hunter2'\n"},
    {".gemini/.env", "GEMINI_API_KEY=hunter2"},
    {".gemini/oauth_creds.json", "hunter2"},
    {".gemini/settings.json",
     R"({"model": {"name": "kept-gemini"}, "mcpServers": {"a": {"oauth": {"clientSecret": "hunter2"}}}})"},
    {".gemini/extensions/a/.env", "A=hunter2"},
    {".config/opencode/opencode.json",
     R"({"model": "kept-opencode", "provider": {"a": {"options": {"apiKey": "hunter2"}}}})"},
    {".copilot/config.json", R"({"copilotTokens": {"a": "hunter2"}})"},
    {".copilot/mcp-config.json",
     R"({"mcpServers": {"a": {"env": {"TOKEN": "hunter2"}}, "b": {"command": "kept-copilot"}}})"},
    {".aider.conf.yml", "model: kept-aider\nopenai-api-key: hunter2\napi-key: [gemini=hunter2]\n"},
    {".npmrc",
     "tag=kept-npm\n//example.org/:_authToken=hunter2\n_auth=hunter2\n//example.org/"
     ":_password=hunter2\n"},
    {".yarnrc", "version-tag-prefix kept-yarn\nregistry \"https://ada:hunter2@example.org\"\n"},
    {".yarnrc.yml",
     "defaultProtocol: kept-berry\nnpmAuthToken: hunter2\nnpmScopes: {a: {npmAuthIdent: "
     "hunter2}}\n"},
    {".bunfig.toml",
     "telemetry = 'kept-bun'\ninstall.scopes.a = {url = 'https://example.org', token = "
     "'hunter2'}\n"},
    {".config/pnpm/rc", "save-prefix=kept-pnpm\n//example.org/:_authToken=hunter2\n"},
    {".config/pip/pip.conf",
     "[global]\nindex-url = https://ada:hunter2@example.org/kept-pip\nproxy = "
     "http://a:hunter2@b\n"},
    {".config/uv/uv.toml", "[[index]]\nurl = 'https://hunter2@example.org/kept-uv'\n"},
    {".cargo/config.toml", "alias.a = 'kept-cargo'\nregistry.token = 'hunter2'\n"},
    {".condarc", "channels: [https://example.org/t/hunter2/kept-conda]\n"},
    {".config/go/env", "GOFLAGS=-tags=kept-go\nGOPROXY=https://ada:hunter2@example.org\n"},
    {".m2/settings.xml",
     "<settings><servers><server><password>hunter2</password></server></servers><mirrors><mirror>"
     "<id>kept-maven</id><url>https://a:hunter2@example.org</url></mirror></mirrors></settings>"},
    {".gitconfig",
     "[alias]\na = kept-git\n[github]\ntoken = hunter2\n[http]\nextraHeader = A: hunter2\n"
     "[url \"https://hunter2@example.org\"]\ninsteadOf = a:\n[core]\nhooksPath = ~/.githooks\n"},
    {".githooks/pre-push", "export SCAN_API_KEY=hunter2\n"},
    {".ssh/config",
     "Host work\n  HostName kept-ssh\n  SetEnv A=hunter2\n  ProxyCommand connect hunter2\n"},
    {"ca.pem",
     "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n-----BEGIN PRIVATE "
     "KEY-----\nhunter2\n"}};

TEST_F(LeftOut, IsEveryCredentialInEveryKindOfFileAndVariable) {
  Arguments flags;
  for (const char* preset : {"claude", "codex", "gemini", "opencode", "copilot", "aider", "npm",
                             "yarn", "bun", "pnpm", "pip", "cargo", "conda", "go", "maven"}) {
    flags = concat(flags, {"--preset", preset});
  }
  ada.run({"git", "remote", "add", "origin", "work:site"}, {.cwd = project}).check();
  std::string planted;
  for (const auto& [path, text] : kPlanted) planted += ada.read(ada.write(path, text)) + "\n";
  for (const auto& [name, value] :
       Environment{{"GITHUB_TOKEN", "hunter2"},
                   {"CUSTOMER", "hunter2"},
                   {"CARGO_REGISTRY_TOKEN", "hunter2"},
                   {"npm_config__auth", "hunter2"},
                   {"UV_INDEX_A_PASSWORD", "hunter2"},
                   {"CLAUDE_CODE_OAUTH_TOKEN", "hunter2"},
                   {"PIP_EXTRA_INDEX_URL", "https://a:hunter2@example.org"},
                   {"OPENAI_BASE_URL", "https://a:hunter2@example.org"},
                   {"JAVA_TOOL_OPTIONS", "-Dtrust.password=hunter2"},
                   {"https_proxy", "http://a:hunter2@example.org"},
                   {"SSL_CERT_FILE", "/home/ada/ca.pem"},
                   {"CFLAGS", "kept-variable"}}) {
    ada.set_env(name, value);
    planted += value + "\n";
  }
  const Result created = ada.agentuser(concat({"create", "myproj"}, flags), {.cwd = project});
  ASSERT_THAT(created,
              PrintsThat(AllOf(HasSubstr("Left out"), HasSubstr("agentuser secret set myproj"))));
  EXPECT_THAT(created.out + created.err + left_out(), Not(HasSubstr("hunter2")));
  EXPECT_THAT(left_out(), AllOf(HasSubstr("~/.claude.json: mcpServers.a"),
                                HasSubstr("~/.claude/skills/a/call.py"), HasSubstr("GITHUB_TOKEN"),
                                HasSubstr("~/.githooks/pre-push")));

  // The patterns come by stdin, so that the search does not find its own command line.
  const Agent agent(ada, "myproj", project);
  const std::string search =
      " -asEf - /proc/[0-9]*/environ /home /etc /run /tmp /var/tmp | sort -u";
  EXPECT_THAT(agent.sh("{ grep -rl" + search + "; } || true", {.input = "hunter2"}),
              PrintsExactly(""));
  EXPECT_THAT(agent.sh("{ grep -roh" + search + "; } || true", {.input = "kept-[a-z]+"}),
              PrintsExactly(ada.sh("grep -oE 'kept-[a-z]+' | sort -u", {.input = planted}).out));
}

TEST_F(LeftOut, IsOneLineWhenNothingIs) {
  constexpr auto kNothing = "Nothing of your set-up was left out.";
  EXPECT_THAT(ada.agentuser({"create", "myproj"}, {.cwd = project}), Prints(kNothing));
  EXPECT_THAT(ada.agentuser({"status", "myproj"}), Prints(kNothing));
  EXPECT_EQ(left_out(), "[]");
}

TEST_F(LeftOut, ComesInByTheCommandThatIsPrinted) {
  ada.set_env("STAGE", "test");
  const Agent agent = ada.create("myproj");
  EXPECT_THAT(ada.agentuser({"status", "myproj"}),
              PrintsThat(AllOf(HasSubstr("STAGE"),
                               HasSubstr("agentuser modify myproj --set env.VARIABLE=VALUE"))));
  ada.agentuser({"modify", "myproj", "--set", "env.STAGE=test"}).check();
  expect_as_outside(agent, "echo $STAGE");
  EXPECT_EQ(left_out(), "[]");
}

TEST_F(LeftOut, NamesABrokenSettingsFileAndReadsOneWithComments) {
  ada.write(".claude/settings.json", "{\"model\": ");
  const Agent agent = ada.create("myproj", {"--preset", "claude"});
  EXPECT_THAT(agent.run({"true"}), Succeeds());
  EXPECT_THAT(left_out(), AllOf(HasSubstr("~/.claude/settings.json"), HasSubstr("cannot be read")));
  ada.write(".claude/settings.json", "{\n  // The cheap one.\n  \"model\": \"haiku\",\n}\n");
  stop();
  EXPECT_THAT(agent.sh("jq -r .model ~/.claude/settings.json"), PrintsExactly("haiku\n"));
  EXPECT_EQ(left_out(), "[]");
}

TEST_F(LeftOut, IsNotACredentialThatFilesCopyNamesButThatGetsAWarning) {
  ada.write(".claude/.credentials.json", "{}");
  EXPECT_THAT(ada.agentuser({"create", "myproj", "--copy", "~/.claude"}, {.cwd = project}),
              Prints("may be credentials or history: ~/.claude/.credentials.json"));
}

}  // namespace
}  // namespace agentuser::lab
