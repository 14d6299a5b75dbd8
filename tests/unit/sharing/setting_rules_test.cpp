#include "owner/settings/setting_rules.h"

#include <gtest/gtest.h>

namespace agentuser::owner::settings {
namespace {

constexpr char kBuiltIn[] = AGENTUSER_SOURCE_DIR "/packaging/presets";

TEST(SettingRules, ALocalPresetAddsFilesAndCannotTakeAnyAway) {
  const SettingRules rules({{"/etc/claude.toml", {"project.runs = ['**/.acme/run.toml']"}},
                            {"/etc/broken.toml", {"project.runs = ['!.envrc']"}}},
                           kBuiltIn);
  for (const char* path : {"a/.acme/run.toml", ".claude/settings.json", ".envrc"})
    EXPECT_EQ(rules.kind_of(path), SettingKind::kRunsPrograms) << path;
  EXPECT_EQ(rules.kind_of(".claude/settings.local.json"), SettingKind::kSaved);
  EXPECT_EQ(rules.kind_of(".acme/other.toml"), SettingKind::kNone);
}

TEST(SettingRules, KnowTheDirectoriesThatASymlinkCouldStandFor) {
  const SettingRules rules({}, kBuiltIn);
  for (const char* path : {".codex", "app/.opencode/plugin", ".claude/skills/one"})
    EXPECT_TRUE(rules.is_setting_directory(path)) << path;
  for (const char* path : {"src", "plugin", ".claude/notes"})
    EXPECT_FALSE(rules.is_setting_directory(path)) << path;
}

TEST(SettingRules, FindAKeyInFrontMatterHoweverItIsSaved) {
  const SettingRules rules({}, kBuiltIn);
  for (const char* text :
       {"---\nhooks:\n---\n", "\xef\xbb\xbf---\r\nname: a\r\n\"hooks\" : {}\r\n---\r\n",
        "---\n{\"\\x68ooks\": 1}\n---\n"})
    EXPECT_TRUE(rules.has_program_key(text)) << text;
  for (const char* text :
       {"hooks: in the body\n", "---\nname: About hooks\n---\nhooks: in the body\n"})
    EXPECT_FALSE(rules.has_program_key(text)) << text;
}

}  // namespace
}  // namespace agentuser::owner::settings
