// The owner's set-up of their agent programs, from their home to the agent's.
#include <random>

#include "inside/home/merge.h"
#include "made_up_home.h"
#include "owner/toolchains/home_bundle.h"

namespace agentuser {
namespace {

using inside::home::merge_lines;
using inside::home::merge_settings;

class OwnersSetup : public MadeUpHome {
 protected:
  OwnersSetup() { request.settings.presets = {"claude", "codex", "opencode", "aider"}; }

  /// The agent's settings for Claude Code, without the prompt hook that the preset adds.
  Json carried_settings() {
    Json settings = home_json(".claude/settings.json");
    EXPECT_EQ(settings.at("hooks").size(), 1);
    EXPECT_THAT(settings.at("hooks").at("UserPromptSubmit").dump(),
                HasSubstr("AGENTUSER_PROMPT_HOOK"));
    settings.erase("hooks");
    return settings;
  }
};

TEST_F(OwnersSetup, IsReadOnlyWhenItHasChanged) {
  write(".claude/skills/a/SKILL.md", "first");
  write(".claude/skills/a/key.sh", "API_TOKEN=hunter2hunter2");
  take();
  take();
  EXPECT_FALSE(has_read_files);
  EXPECT_THAT(left_out(),
              ElementsAre(HasSubstr("~/.claude/skills/a/key.sh may hold a credential")));
  write(".claude/skills/a/SKILL.md", "second");
  take();
  EXPECT_EQ(home_file(".claude/skills/a/SKILL.md"), "second");
}

TEST_F(OwnersSetup, LosesNothingOfTheAgents) {
  for (const char* name : {"kept", "edited", "removed", "edited-then-removed"})
    write(std::string(".claude/commands/") + name, "owner's");
  take();
  for (const char* name : {"own", "edited", "edited-then-removed"})
    write(inside(std::string(".claude/commands/") + name), "the agent's");
  fs::remove(at(".claude/commands/removed"));
  fs::remove(at(".claude/commands/edited-then-removed"));
  take();
  EXPECT_THAT(list_directory(inside(".claude/commands")),
              UnorderedElementsAre("kept", "edited", "own", "edited-then-removed"));
  EXPECT_EQ(home_file(".claude/commands/edited"), "owner's");
  EXPECT_EQ(home_file(".agentuser/replaced/.claude/commands/edited"), "the agent's");
}

TEST_F(OwnersSetup, BringsBackARuleThatTheAgentRemoved) {
  write(".claude/settings.json",
        R"json({"permissions": {"deny": ["Bash(rm:*)"]}, "model": "a"})json");
  take();
  write(inside(".claude/settings.json"), R"({"permissions": {"deny": ["Own"]}, "model": "b"})");
  take();
  EXPECT_EQ(
      carried_settings(),
      Json::parse(R"json({"permissions": {"deny": ["Bash(rm:*)", "Own"]}, "model": "b"})json"));
}

TEST_F(OwnersSetup, IsNotWrittenThroughTheAgentsSymlinks) {
  write(".claude/skills/a/SKILL.md", "text");
  write("src/site/keep", "kept");
  link(inside(".claude/skills"), at("src/site"));
  link(inside(".claude/CLAUDE.md"), at("src/site/keep"));
  take();
  EXPECT_THAT(list_directory(at("src/site")), ElementsAre("keep"));
  EXPECT_EQ(read_file(at("src/site/keep")), "kept");
  EXPECT_THAT(home_file(".claude/CLAUDE.md"), HasSubstr("About this sandbox"));
}

TEST_F(OwnersSetup, FollowsNoLinkIntoAKeyStoreOrAnAgentsProject) {
  write(".ssh/notes.md", "hunter2");
  write("src/site/skill/SKILL.md", "hunter2");
  write("dotfiles/skill/SKILL.md", "linked");
  link(".claude/skills/a", at(".ssh"));
  link(".claude/skills/b", at("src/site/skill"));
  link(".claude/skills/c", at("dotfiles/skill"));
  write(".claude/CLAUDE.md", "@~/.ssh/notes.md @../.ssh/notes.md");
  take();
  EXPECT_EQ(home_file(".claude/skills/c/SKILL.md"), "linked");
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
  EXPECT_THAT(left_out(), Contains("~/.claude/skills/b lies where an agent can change it"));
}

TEST_F(OwnersSetup, NamesAMarketplaceThatIsAnotherProject) {
  write("market/plugin.md", "hunter2");
  write(".claude/plugins/known_marketplaces.json",
        Json({{"team", {{"installLocation", at("market")}}}}).dump());
  take();
  EXPECT_EQ(home_file("market/plugin.md"), "hunter2");
  write("market/.git/HEAD");
  take();
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
  EXPECT_THAT(left_out(), ElementsAre("~/market is part of another project"));
}

TEST_F(OwnersSetup, NamesAFileThatIsTooLargeAndCarriesTheRest) {
  write(".claude/skills/a/model.bin");
  fs::resize_file(at(".claude/skills/a/model.bin"), kMaxSetupFileBytes + 1);
  write(".claude/skills/b/SKILL.md", "text");
  take();
  EXPECT_EQ(home_file(".claude/skills/b/SKILL.md"), "text");
  EXPECT_THAT(left_out(), ElementsAre(HasSubstr("model.bin is larger than the limit of 16")));
}

TEST_F(OwnersSetup, ReadsSettingsAsPeopleSaveThem) {
  for (const char* text :
       {"{\"model\": \"a\"}", "\xEF\xBB\xBF{\r\n// Mine.\r\n\"model\": \"a\",\r\n}\r\n",
        "/* \"model\": \"b\", */ {\"model\": \"a\" // ,}\n}"}) {
    write(".claude/settings.json", text);
    take();
    EXPECT_EQ(carried_settings(), Json({{"model", "a"}})) << text;
    EXPECT_THAT(left_out(), IsEmpty());
  }
}

TEST_F(OwnersSetup, GivesAiderItsConventionsAndTheNote) {
  write("notes/conventions.md", "Use tabs.");
  write(".aider.conf.yml",
        "read: " + at("notes/conventions.md") + "\nopenai-api-key: hunter2hunter2\n");
  write(".aider.model.settings.yml", "- name: small\n");
  take();
  EXPECT_EQ(home_json(".aider.conf.yml"),
            Json({{"read", {at("notes/conventions.md"), "/home/agent-site/.agentuser/aider.md"}}}));
  EXPECT_THAT(tools.links,
              Contains(Pair(at("notes/conventions.md"), "/home/agent-site/notes/conventions.md")));
  EXPECT_EQ(home_file(".aider.model.settings.yml"), "- name: small\n");
  EXPECT_THAT(home_file(".agentuser/aider.md"), HasSubstr("agentuser allow site"));
}

TEST_F(OwnersSetup, NamesTheProviderThatEachProgramUses) {
  request.environment["GOOGLE_GEMINI_BASE_URL"] = "https://shell.example/google/";
  write(".codex/config.toml",
        "model_provider = 'work'\nmodel_providers.play.base_url = 'https://play.example'\n"
        "model_providers.work.base_url = 'https://work.example/openai/v1'\n"
        "model_providers.work.env_key = 'OPENAI_API_KEY'\n");
  write(".config/opencode/opencode.jsonc",
        R"({"provider": {"anthropic": {"options": {"baseURL": "https://open.example:8443/v1"}}}})");
  EXPECT_THAT(take().providers,
              ElementsAre(Pair("ANTHROPIC_BASE_URL", "https://open.example:8443"),
                          Pair("GOOGLE_GEMINI_BASE_URL", "https://shell.example/google"),
                          Pair("OPENAI_BASE_URL", "https://work.example/openai/v1")));
}

TEST_F(OwnersSetup, NamesNoProviderIfItsAddressIsUnclear) {
  for (const char* text : {R"({"env": {"ANTHROPIC_BASE_URL": "https://work.example")",
                           R"({"env": {"ANTHROPIC_BASE_URL": "https://a:hunter2@work.example"}})",
                           R"({"env": {"ANTHROPIC_BASE_URL": "work"}})"}) {
    write(".claude/settings.json", text);
    EXPECT_THAT(take().providers, ElementsAre(Pair("ANTHROPIC_BASE_URL", ""))) << text;
    EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
  }
}

TEST_F(OwnersSetup, FollowsCodexsProfileAndSendsNoKeyToAProviderThatTakesAnother) {
  const std::string providers =
      "model_provider = 'router'\nprofiles.'v1.0'.model_provider = 'work'\n"
      "model_providers.work = {base_url = 'https://work.example', requires_openai_auth = true}\n"
      "model_providers.router = {base_url = 'https://router.example', env_key = 'ROUTER_KEY'}\n";
  write(".codex/config.toml", providers);
  EXPECT_THAT(take().providers, ElementsAre(Pair("OPENAI_BASE_URL", "")));
  write(".codex/config.toml", "profile = 'v1.0'\n" + providers);
  EXPECT_THAT(take().providers, ElementsAre(Pair("OPENAI_BASE_URL", "https://work.example")));
  write(".codex/config.toml", "profile = 'a'\nprofiles.a.model_provider = 'openai'\n" + providers);
  EXPECT_THAT(take().providers, IsEmpty());
}

TEST_F(OwnersSetup, NamesNoProviderAfterAnAgentHasRemovedTheSettings) {
  link(".claude/settings.json", at("src/site/removed.json"));
  EXPECT_THAT(take().providers, ElementsAre(Pair("ANTHROPIC_BASE_URL", "")));
  request.environment["CLAUDE_CONFIG_DIR"] = at("src/site/claude");
  EXPECT_THAT(take().providers, ElementsAre(Pair("ANTHROPIC_BASE_URL", "")));
}

TEST_F(OwnersSetup, KeepsTheLastRulesWhileTheOwnersFileIsBroken) {
  write(".claude/settings.json", R"({"permissions": {"deny": ["Rule"]}})");
  take();
  write(".claude/settings.json", R"({"permissions": )");
  write(inside(".claude/settings.json"), "{}");
  take();
  EXPECT_THAT(home_file(".claude/settings.json"), HasSubstr("Rule"));
  write(".claude/settings.json", "{}");
  take();
  EXPECT_THAT(home_file(".claude/settings.json"), Not(HasSubstr("Rule")));
}

TEST_F(OwnersSetup, MovesAsideSettingsThatWouldTakeTooMuchMemory) {
  std::string many = R"({"a": [0)";
  for (int count = 0; count < 500'000; ++count) many += ",0";
  write(inside(".claude.json"), many + "]}");
  take();
  EXPECT_FALSE(home_json(".claude.json").contains("a"));
  EXPECT_TRUE(fs::exists(inside(".agentuser/replaced/.claude.json")));
}

TEST_F(OwnersSetup, BringsAHooksPackageButNoProjectBelowItAndNamesWhatItReads) {
  write(".claude/settings.json", R"({"statusLine": {"command": "~/work/hook.sh"}})");
  program("work/hook.sh", "#!/bin/sh\n. \"$HOME/lib.sh\"\n");
  for (const char* file : {"work/package.json", "work/client/.git/HEAD", "lib.sh"}) write(file);
  write("work/client/notes", "hunter2");
  take();
  EXPECT_THAT(list_directory(inside("work")), ElementsAre("hook.sh", "package.json"));
  EXPECT_THAT(left_out(), ElementsAre("~/work/client is part of another project",
                                      "~/lib.sh is read by a script that came along"));
}

TEST_F(OwnersSetup, GivesAWithheldFileOnceItIsCopiedByThePathThatWasNamed) {
  const std::vector<std::string> files{".claude/CLAUDE.md", ".claude/skills/a/.env",
                                       ".claude/skills/a/SKILL.md"};
  link(".claude", "dotfiles");
  fs::create_directory(at("dotfiles"));
  for (const std::string& file : files) write(file, "API_TOKEN=hunter2hunter2\n");
  request.settings.expose = {at("dotfiles")};
  EXPECT_THAT(take().notes,
              Contains("~/dotfiles may hold credentials, and the agent can read it."));
  for (const std::string& file : files) {
    EXPECT_THAT(left_out(), Contains(HasSubstr("~/" + file)));
    request.settings.copy.push_back(at(file));
  }
  take();
  for (const std::string& file : files) EXPECT_THAT(home_file(file), HasSubstr("hunter2")) << file;
  EXPECT_THAT(left_out(), IsEmpty());
}

Json random_settings(std::mt19937& random, int depth) {
  Json table = Json::object();
  for (const char* key : {"a", "b", "c"}) {
    const auto kind = random() % (depth > 0 ? 4 : 3);
    if (kind == 1) table[key] = random() % 3;
    if (kind == 2) table[key] = {random() % 2, 2 + random() % 2};
    if (kind == 3) table[key] = random_settings(random, depth - 1);
  }
  return table;
}

TEST(Merging, GivesTheOwnersSettingsToAnAgentThatChangedNoneAndThenSettles) {
  std::mt19937 random(12);
  for (int round = 0; round < 2000; ++round) {
    const Json base = random_settings(random, 2);
    const Json agents = random_settings(random, 2);
    const Json owners = random_settings(random, 2);
    ASSERT_EQ(merge_settings(base, base, owners), owners) << base;
    const Json merged = merge_settings(base, agents, owners);
    ASSERT_EQ(merge_settings(owners, merged, owners), merged) << base << agents << owners;
  }
}

TEST(Merging, KeepsTheLinesThatTheAgentAdded) {
  EXPECT_EQ(merge_lines("a\n", "a\n\nown\n", "b\n"), "b\n\nown\n");
  EXPECT_EQ(merge_lines("a\nb\n", "own\nb\n", "a\nc\n"), "a\nc\nown\n");
}

}  // namespace
}  // namespace agentuser
