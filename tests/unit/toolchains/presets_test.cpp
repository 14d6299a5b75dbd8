#include "lib/settings/toml_file.h"
#include "made_up_home.h"
#include "owner/toolchains/home_bundle.h"

namespace agentuser {
namespace {

using Presets = MadeUpHome;
using Copies = MadeUpHome;

TEST_F(Presets, NameTheLineAndCauseOfAMistake) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\nprogram = []", "x.toml:2: unknown key \"program\"\n  try: programs"},
           {"[toolchain]\nexpoze = []", "x.toml:2: unknown key \"expoze\"\n  try: expose"},
           {"hosts = 'example.org'", "hosts must be a list"},
           {"hosts = [1]", "hosts takes text"},
           {"hosts = ['a b']", "x.toml:1: "},
           {"registry = 'nmp'", "try: npm"},
           {"toolchain = 1", "expected a table"},
           {"toolchain.expose = ['tools']", "is a relative path"},
           {"env.A = '${CARGO_HOMES}'", "try: ${CARGO_HOME}"},
           {"env.A = '${CARGO_HOME'", "never closed"},
           {"copy.'../x' = '~/x'", "not a path in the agent's home"},
           {"wrappers.'a;b' = ''", "not a program's name"},
           {"[[seed]]\nvalues.a = 1", "\"path\" is missing"},
           {"[[seed]]\npath = 'a.json'\nvalues.a = ['${nope}']", "x.toml:3: unknown variable"},
           {"key = {variable = 'K', base_url_variable = 'U', upstream = 'http://a.example'}",
            "is not an origin"}}) {
    const std::string& source = text;
    EXPECT_THAT(refusal_of([&] { parse_preset("x", source, "x.toml"); }), HasSubstr(message));
  }
}

TEST_F(Presets, SuggestTheNearestName) {
  request.settings.presets = {"Claude"};
  EXPECT_THAT(take().presets, ElementsAre("claude"));
  EXPECT_THAT(tools.notes, ElementsAre(HasSubstr("claude is not on your PATH")));
  request.settings.presets = {"cluade"};
  EXPECT_THAT(refusal_of([&] { take(); }), HasSubstr("try: --preset claude"));
}

TEST_F(Presets, OfTheAdministratorMustBeRootsAlone) {
  write("presets/claude.toml", "programs = []");
  fs::permissions(at("presets/claude.toml"), fs::perms(0666));
  EXPECT_EQ(load_presets({}, at("presets")).size(), 1U);
  EXPECT_THAT(refusal_of([&] { read_local_presets(at("presets")); }),
              AllOf(HasSubstr("the preset"), HasSubstr("try: sudo ch")));
}

TEST_F(Presets, SendEachKeyOneWay) {
  std::vector<Preset> presets = shipped_presets();
  presets.push_back(find_preset(presets, "claude"));
  EXPECT_THAT(key_routes_of(presets),
              ElementsAre(testing::Field(&KeyRoute::variable, "ANTHROPIC_API_KEY"),
                          testing::Field(&KeyRoute::variable, "GEMINI_API_KEY"),
                          testing::Field(&KeyRoute::variable, "OPENAI_API_KEY")));
  presets.back().key->upstream = "https://example.org";
  EXPECT_THAT(refusal_of([&] { key_routes_of(presets); }), HasSubstr("in different ways"));
}

TEST_F(Presets, SeedClaudeWithTheThemeAndNothingPrivate) {
  request.settings.presets = {"claude"};
  write(".claude.json", R"({"theme": "light", "primaryApiKey": "hunter2",
                            "projects": {"/hunter2": {}}})");
  write(".claude/settings.json", "{ broken hunter2");
  write(".claude/.credentials.json", "hunter2");
  take();
  const Json seed = Json::parse(home_file(".claude.json"));
  const std::string placeholder = kKeyPlaceholder;
  EXPECT_EQ(seed["theme"], "light");
  EXPECT_EQ(seed["projects"][at("src/site")]["hasTrustDialogAccepted"], true);
  EXPECT_EQ(seed["customApiKeyResponses"]["approved"][0],
            placeholder.substr(placeholder.size() - 20));
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
}

TEST_F(Presets, KeepAProjectsNameAsTextInASeed) {
  request.settings.presets = {"codex"};
  request.trees = {at("a\"]\nb = '${project}' \\ \xF0\x9F\x99\x82.c")};
  write(".codex/config.toml", "model = 'small'\n[mcp_servers.x]\ntoken = 'hunter2'\n");
  take();
  const Json seed = settings::parse_toml(home_file(".codex/config.toml"), "seed").root;
  EXPECT_EQ(seed["projects"], Json({{request.trees[0], {{"trust_level", "trusted"}}}}));
  EXPECT_EQ(seed["model"], "small");
  EXPECT_THAT(everything(), Not(HasSubstr("hunter2")));
}

TEST_F(Copies, KeepTheirPlaceBytesAndMode) {
  const std::string bytes("a\0\xff%41", 6);
  write("dotfiles/vimrc", bytes);
  link(".vimrc", "dotfiles/vimrc");
  program(".vim/tools/run", "#!");
  write(".vim/.git/config");
  write(top + "/outside", "x");
  request.settings.copy = {at(".vimrc"), at(".vim"), top + "/outside"};
  take();
  EXPECT_EQ(home_file(".vimrc"), bytes);
  EXPECT_EQ(home_file("outside"), "x");
  EXPECT_EQ(fs::status(inside(".vim/tools/run")).permissions(), fs::perms(0700));
  EXPECT_FALSE(fs::exists(inside(".vim/.git")));
}

TEST_F(Copies, AreWholeOrExplained) {
  write("big/small");
  write("big/large");
  fs::resize_file(at("big/large"), kMaxCopiedBytes + 1);
  std::string deep = "deep";
  for (int depth = 0; depth < kMaxCopyDepth; ++depth) deep += "/a";
  write(deep + "/file");
  write(".ssh/key", "hunter2");
  link("src/site/vimrc", at(".ssh/key"));
  link(".vimrc", "src/site/vimrc");
  ASSERT_EQ(::mkfifo(at("pipe").c_str(), 0600), 0);
  request.settings.copy = {at("big"), at("deep"), at("gone"), at(".vimrc"), at("pipe"), home};
  take();
  EXPECT_THAT(list_directory(agents_home), ElementsAre(".config"));
  EXPECT_THAT(
      left_out(),
      UnorderedElementsAre(HasSubstr("~/big goes past the limit of 64"),
                           "~/deep is more than 32 directories deep",
                           HasSubstr("~/gone is not a file"), HasSubstr("an agent can change it"),
                           HasSubstr("~/pipe is not a file"), HasSubstr("whole home")));
}

}  // namespace
}  // namespace agentuser
