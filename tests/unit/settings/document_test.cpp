#include "lib/base/text.h"
#include "support.h"

namespace agentuser::settings {
namespace {

using namespace std::chrono_literals;

Json from_flag(const std::string& key, const std::string& value) {
  return setting_from_text(key, value, kAdaPaths);
}

TEST(SettingsFile, GivesEveryKeyItsMeaning) {
  const Settings expected{
      .presets = std::vector<std::string>{"claude", "npm"},
      .share = ShareMode::kMapped,
      .expires = 30 * 24h,
      .files = {.expose = {"/home/ada/datasets"},
                .writable = {"/home/ada/src/shared"},
                .copy = {"/home/ada/.vimrc"},
                .hide = {".env"},
                .protect = {"/Makefile"},
                .git = GitMode::kReadOnly},
      .network = {.mode = NetworkMode::kAllowlist,
                  .allow = {"*.example.org", "git.example.org:22", "10.1.2.3:5432",
                            "localhost:11434"},
                  .deny = {"ads.example.org"},
                  .publish = std::vector<PortMapping>{{3000, 3000}, {8081, 8080}}},
      .limits = {{8ULL << 30U, true}, {400, true}, {2048, true}},
      .gpu = true,
      .env = {{"RUST_LOG", "info"}}};
  EXPECT_EQ(settings_from_json(from_toml(kFullSettings)), expected);
}

TEST(SettingsFile, ReadsTheSameWhateverTheEditor) {
  const Json expected = from_toml(kFullSettings);
  const auto lines = split(kFullSettings, '\n');
  EXPECT_EQ(from_toml("\xef\xbb\xbf" + join(lines, "\r\n")), expected);
  EXPECT_EQ(from_toml(join(lines, "\r")), expected);
  EXPECT_EQ(from_toml(join(lines, " \t\n\t")), expected);
  EXPECT_EQ(from_toml(""), Json::object());
}

TEST(SettingsFile, TakesOtherSpellings) {
  const std::vector<std::pair<const char*, const char*>> pairs{
      {"[Limits]\nMEMORY = '8 GB'", "limits.memory = '8G'"},
      {"limits.memory = '8GiB'", "limits.memory = '8192m'"},
      {"limits.memory = '1.5g'", "limits.memory = '1536M'"},
      {"limits.memory = 8589934592", "limits.memory = '8G'"},
      {"limits.cpu = '2.5 cores'", "limits.cpu = '250 %'"},
      {"limits.tasks = '4096'", "limits.tasks = 4_096"},
      {"limits.tasks = 'None'", "limits.tasks = 'unlimited'"},
      {"expires = '2w'", "expires = '14 Days'"},
      {"expires = '12 hours'", "expires = '720m'"},
      {"expires = '1d 12h'", "expires = '1.5d'"},
      {"expires = 'NEVER'", "expires = 'never'"},
      {"files.git = 'Read_Only'", "files.git = 'read-only'"},
      {"files.hide = './.env'", "files.hide = ['/.env']"},
      {"files.expose = '$HOME//a/./b/'", "files.expose = ['/home/ada/a/b']"},
      {"presets = 'Claude, npm'", "presets = ['claude', 'npm', 'claude']"},
      {"presets = 'none'", "presets = []"},
      {"network.allow = 'Example.ORG'", "network.allow = ['example.org']"},
      {"network.publish = '3000:3000'", "network.publish = [3000]"},
      {"sandbox.user-namespaces = 'Yes'", "sandbox.user_namespaces = true"},
      {"env.DEBUG = 1", "env.DEBUG = '1'"}};
  for (const auto& [typed, plain] : pairs) EXPECT_EQ(from_toml(typed), from_toml(plain)) << typed;
}

TEST(SettingsFile, NamesTheCauseOfARefusal) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"limits.memory = 8", "\"8\" has no unit"},
      {"limits.memory = '1,5G'", "decimals or thousands"},
      {"limits.memory = '50%'", "is not a size"},
      {"limits.memory = '-1G'", "is not a size"},
      {"limits.memory = '8K'", "less than the 16M"},
      {"limits.memory = '99999999999999T'", "is not a size"},
      {"limits.memory = 8G", "put text in quotes"},
      {"limits.cpu = 4", "\"400%\" for four cores"},
      {"limits.tasks = 0", "is not between"},
      {"expires = 30", "has no unit"},
      {"expires = '6M'", "minutes or months"},
      {"expires = '0d'", "no time at all"},
      {"expires = 2030-01-01", "not a length of time"},
      {"share = \u201cacl\u201d", "typographic quotes"},
      {"share\u00a0= 'acl'", "no-break"},
      {"share: acl", "write key = value"},
      {"share = 'maped'", "the nearest is \"mapped\""},
      {"share = ['acl']", "found a list"},
      {"share = 'acl'\nShare = 'mapped'", "set twice"},
      {"# caf\xe9\nshare = 'acl'", "not UTF-8"},
      {std::string("\xff\xfes\0h\0", 6), "UTF-16"},
      {"network = 'none'", "such as network.mode"},
      {"network.publish = [80]", "\"8080:80\""},
      {"network.publish = [3000, '3000:80']", "given twice"},
      {"files.expose = '~bob/x'", "only ~ and $HOME"},
      {"files.expose = ''", "is empty"},
      {R"(files.expose = "/a\u001b[2J")", R"("/a\x1b[2J" has a control character)"},
      {"files.hide = '../x'", "outside the project"},
      {"env.HOME = '/'", "set by agentuser itself"},
      {"env.AGENTUSER_X = '1'", "set by agentuser itself"},
      {"env.'A=B' = '1'", "not the name of a variable"},
      {R"(env.A = "x\u0000y")", "NUL"},
      {"env.PYTHON = 3.10", "in quotes"},
      {"env.PATH = '/x:$PATH'", "not expanded"},
      {"[env]\nexpires = '1d'", "above the first [section]"},
      {"[files]\nshare = 'acl'", "above the first [section]"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(toml_refusal(text), AllOf(HasSubstr("agent.toml"), HasSubstr(cause))) << text;
  }
}

TEST(StoredSettings, MayHaveAVariableThatALaterSettingIsNamedLike) {
  const Json stored{{"env", {{"shell", "/bin/dash"}}}};
  EXPECT_EQ(canonical_document(stored), stored);
  EXPECT_THAT(toml_refusal("[env]\nshell = 'zsh'"), HasSubstr("above the first [section]"));
}

TEST(SettingsFile, AnUnknownKeyHasItsLineAndTheNearestKey) {
  EXPECT_EQ(toml_refusal("\r\n[limits]\r\nmemroy = '8G'"),
            "agent.toml:3: unknown key \"limits.memroy\"\n"
            "  try: the nearest known key is limits.memory");
  EXPECT_THAT(toml_refusal("gpu = true"), HasSubstr("is sandbox.gpu"));
  EXPECT_THAT(toml_refusal("[netwrok]"), testing::EndsWith("is network"));
  EXPECT_THAT(toml_refusal("[limits]\nmem = '8G'"), HasSubstr("is limits.memory"));
  EXPECT_THAT(toml_refusal("[network]\nallow = [\n'a.org',\n'b c',\n]"),
              HasSubstr("agent.toml:4: network.allow"));
}

TEST(SettingsFile, RefusesWhatIsTooLargeOrTooDeep) {
  std::string hosts;
  std::string variables;
  for (int i = 0; i < 1025; ++i) hosts += "'h" + std::to_string(i) + ".org',";
  for (int i = 0; i < 257; ++i) variables += "V" + std::to_string(i) + "=1\n";
  const std::vector<std::pair<std::string, const char*>> cases{
      {repeated("#", 300'000), "limit of 256.0 KiB"},
      {"a = " + repeated("[", 100'000), "16 levels"},
      {repeated("a.", 100'000) + "a = 1", "16 levels"},
      {"x = '''a''''\n[" + repeated("\"a\".", 50'000) + "a]", "agent.toml:2: nests deeper"},
      {"a = [" + repeated("1,", 100'000) + "]", "20000 values"},
      {repeated("k", 100'000) + " = 1", "1024 bytes"},
      {"network.allow = [" + hosts + "]", "1024 items"},
      {"[env]\n" + variables, "256 variables"},
      {"env.A = '" + repeated("x", 40'000) + "'", "32.0 KiB"},
      {"files.hide = '" + repeated("x", 5000) + "'", "4095 bytes"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(toml_refusal(text), HasSubstr(cause));
  EXPECT_EQ(toml_refusal("env.A = '" + repeated("[.", 99) + "' # " + repeated("{", 99)),
            "accepted");
}

TEST(SettingFromText, TakesWhatAShellLeaves) {
  const Json both = from_toml("network.allow = ['a.org', 'b.org']");
  for (const char* value : {R"(["a.org", "b.org"])", "[a.org, b.org]", "a.org,b.org"}) {
    EXPECT_EQ(from_flag("network.allow", value), both) << value;
  }
  EXPECT_EQ(from_flag("allow", "[fd00::1]:80"), from_toml("network.allow = '[fd00::1]:80'"));
  EXPECT_EQ(from_flag("hide", "[Tt]emp,x"), from_toml("files.hide = '[Tt]emp,x'"));
  EXPECT_EQ(from_flag("files.hide", ""), from_toml("files.hide = []"));
  EXPECT_EQ(from_flag("network", "none"), from_toml("network.mode = 'none'"));
  EXPECT_EQ(from_flag("memory", "\"8G\""), from_toml("limits.memory = '8G'"));
  EXPECT_EQ(from_flag("env.Mixed", " a \"b\" "), from_toml("env.Mixed = ' a \"b\" '"));
  EXPECT_THAT(refusal_of([] { from_flag("limits.cpus", "1%"); }), HasSubstr("is limits.cpu"));
  EXPECT_THAT(refusal_of([] { from_flag("env.A", "\xff"); }), HasSubstr("not UTF-8"));
  EXPECT_THAT(refusal_of([] { from_flag("hide", "\u201c.env\u201d"); }), HasSubstr("typographic"));
}

TEST(Edit, SetsThenAddsThenRemoves) {
  const Json edit{{"set", from_toml("files.hide = ['a', 'b']\nenv.B = '2'")},
                  {"add", from_toml("files.hide = ['c']")},
                  {"remove", from_toml("files.hide = ['a']")}};
  const Json once = apply_edit(from_toml("files.hide = 'old'\nenv.A = '1'"), edit, {});
  EXPECT_EQ(once, from_toml("files.hide = ['b', 'c']\nenv = {A = '1', B = '2'}"));
  EXPECT_EQ(apply_edit(once, edit, {}), once);
  EXPECT_EQ(apply_edit(once, {{"set", from_flag("env", "")}}, {}).at("env"), Json::object());
}

TEST(Edit, StartsFromTheDefaultListOnlyWhenItChangesIt) {
  const Json defaults = from_toml("network.allow = 'a.org'");
  const Json other = from_toml("network.allow = 'b.org'");
  EXPECT_EQ(apply_edit({}, {{"add", other}}, defaults), from_toml("network.allow = 'a.org,b.org'"));
  EXPECT_EQ(apply_edit({}, {{"remove", other}}, defaults), Json::object());
  EXPECT_EQ(apply_edit({}, {{"remove", defaults}}, defaults), from_toml("network.allow = []"));
}

TEST(Edit, ARepeatedPatternStillHasTheLastWord) {
  const Json before = from_toml("files.hide = ['*.key', '!a.key']");
  EXPECT_EQ(apply_edit(before, {{"add", from_flag("hide", "*.key")}}, {}),
            from_toml("files.hide = ['!a.key', '*.key']"));
}

TEST(Edit, ChecksWhatComesFromTheBus) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"([])", "must be a JSON object"},
      {R"({"put": {}})", "unknown part"},
      {R"({"set": 3})", "must be a section"},
      {R"({"set": {"share": null}})", "found nothing"},
      {R"({"set": {"files": {"expose": ["~/x"]}}})", "not an absolute path"},
      {R"({"set": {"files": {"expose": ["/a\u0000b"]}}})", "control character"},
      {R"({"add": {"share": "acl"}})", "cannot add"}};
  for (const auto& one : cases) {
    EXPECT_THAT(refusal_of([&] { apply_edit({}, Json::parse(one.first), {}); }),
                HasSubstr(one.second));
  }
}

}  // namespace
}  // namespace agentuser::settings
