#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "cli/caller.h"
#include "cli/invocation.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::cli {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Invocation parse(const std::string& line) { return parse_command_line(words(line)); }

std::string usage_error(const std::string& line) {
  try {
    parse(line);
  } catch (const UsageError& error) {
    return describe(error);
  }
  return "accepted";
}

Json edit_of(const std::string& flags) {
  return edit_from_flags(parse("create x " + flags).settings, {"/home/ada", "/home/ada/src"});
}

TEST(CommandLine, KeepsEverythingAfterTheMarkForTheCommand) {
  const Invocation run = parse_command_line({"run", "web", "--", "claude", "--help", "", "--"});
  EXPECT_EQ(run.verb, Verb::kRun);
  EXPECT_EQ(run.name, "web");
  EXPECT_THAT(run.command, ElementsAre("claude", "--help", "", "--"));
  EXPECT_EQ(parse("run -- web").name, std::nullopt);
}

TEST(CommandLine, AnAgentMayBeNamedAfterACommand) {
  EXPECT_EQ(parse("status list").verb, Verb::kStatus);
  EXPECT_EQ(parse("create run destroy").operand, "destroy");
  const Invocation secret = parse("secret set list remove");
  EXPECT_EQ(secret.verb, Verb::kSecretSet);
  EXPECT_EQ(secret.name, "list");
}

TEST(CommandLine, TakesPathsAsTheyAre) {
  const Invocation diff = parse("diff web [a,b] list --stat [id] -- --json -x");
  EXPECT_THAT(diff.paths, ElementsAre("[a,b]", "list", "[id]", "--json", "-x"));
  EXPECT_TRUE(diff.stat);
  EXPECT_THAT(parse("discard web").paths, ElementsAre());
  EXPECT_THAT(parse_command_line({"discard", "web", ""}).paths, ElementsAre(""));
  EXPECT_EQ(parse("create x --hide [ab]").settings.add.at(0).second, "[ab]");
}

TEST(CommandLine, LeavesTheNameOpen) {
  for (const char* line :
       {"status", "log -f", "modify --project x", "sync", "stop", "learn -- ls", "secret list",
        "diff", "apply -- a", "deny a.example", "secret set KEY"}) {
    EXPECT_EQ(parse(line).name, std::nullopt) << line;
  }
  EXPECT_THAT(parse("diff --stat -- a --json").paths, ElementsAre("a", "--json"));
  EXPECT_EQ(parse("modify web --project x").project, "x");
}

TEST(CommandLine, NeverTakesANameForAHostOrAVariable) {
  EXPECT_EQ(parse("allow localhost:5432").operand, "localhost:5432");
  EXPECT_EQ(parse("allow web printer").operand, "printer");
  EXPECT_EQ(parse("secret remove KEY").operand, "KEY");
  for (const char* line : {"allow", "allow web", "deny Web"})
    EXPECT_THAT(usage_error(line), HasSubstr("HOST is required")) << line;
  for (const char* line : {"secret set", "secret set web", "secret remove my_web"})
    EXPECT_THAT(usage_error(line), HasSubstr("VARIABLE is required")) << line;
}

TEST(CommandLine, KnowsWhatCommonSlipsMean) {
  EXPECT_THAT(usage_error("rm web"), HasSubstr("try: agentuser destroy"));
  EXPECT_THAT(usage_error("secret rm web X"), HasSubstr("try: agentuser secret remove"));
  EXPECT_THAT(usage_error("run ls -l"), HasSubstr("try: agentuser run -- ls -l"));
  EXPECT_THAT(usage_error("allow example.org web"), HasSubstr("agentuser allow web example.org"));
  EXPECT_THAT(usage_error("create src/web web"), HasSubstr("try: agentuser create web src/web"));
}

TEST(CommandLine, SuggestsTheNearestWord) {
  EXPECT_THAT(usage_error("craete x"), HasSubstr("try: agentuser create"));
  EXPECT_THAT(usage_error("create x --memroy=1G"), HasSubstr("try: agentuser create --memory"));
  EXPECT_THAT(usage_error("secret lst x"), HasSubstr("try: agentuser secret list"));
  EXPECT_THAT(usage_error("log --folow"), HasSubstr("try: agentuser log --follow"));
  EXPECT_THAT(usage_error("run web claude"), HasSubstr("try: agentuser run web -- claude"));
}

TEST(CommandLine, RefusesWrongShapes) {
  EXPECT_THAT(usage_error(""), HasSubstr("no command"));
  EXPECT_THAT(usage_error("secret"), HasSubstr("agentuser secret --help"));
  EXPECT_THAT(usage_error("destroy"), HasSubstr("NAME is required"));
  EXPECT_THAT(usage_error("destroy a b"), HasSubstr("unexpected argument 'b'"));
  EXPECT_THAT(usage_error("create a --memory"), HasSubstr("--memory needs a value"));
  EXPECT_THAT(usage_error("create a --config b --config c"), HasSubstr("--config is repeated"));
  EXPECT_THAT(usage_error("create a --set gpu"), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(usage_error("learn a"), HasSubstr("a command after --"));
  EXPECT_THAT(usage_error("create"), HasSubstr("NAME is required"));
  EXPECT_THAT(usage_error("create a --project b"), HasSubstr("unknown flag"));
  EXPECT_THAT(usage_error("thaw a --all"), HasSubstr("either NAME or --all"));
  EXPECT_THAT(usage_error("run a --network none -- ls"), HasSubstr("only with --rm"));
  EXPECT_THAT(usage_error("run --rm claude"), HasSubstr("after --"));
  EXPECT_THAT(usage_error("log a --lines -3"), HasSubstr("from 1 to 5000"));
  EXPECT_THAT(usage_error("doctor --fix --policy p"), HasSubstr("excludes"));
}

TEST(CommandLine, NeverRepeatsASecretThatWasTypedAsAnArgument) {
  for (const char* line :
       {"secret set a KEY hunter2", "secret set a KEY=hunter2", "secret set a KEY -xhunter2",
        "secret set KEY=hunter2", "secret set KEY hunter2"}) {
    EXPECT_THAT(usage_error(line), AllOf(HasSubstr("stdin"), Not(HasSubstr("hunter2")))) << line;
  }
}

TEST(CommandLine, AnyWordsGiveAnInvocationOrAUsageError) {
  const auto pool = words(
      "create run secret set list log doctor stop help -- - --all --set --set= a=b --rm -n 0 -h "
      "--json=x --allow [a,b] --config x ++ \033[2J");
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases every time.
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    std::string line;
    for (auto count = random() % 6; count > 0; --count) line += pool[random() % pool.size()] + " ";
    const std::string outcome = usage_error(line);
    EXPECT_THAT(outcome, Not(HasSubstr("\033"))) << line;
    refused += outcome == "accepted" ? 0 : 1;
  }
  EXPECT_THAT(refused, AllOf(testing::Gt(0), testing::Lt(300)));
}

TEST(SettingsFlags, ListFlagsAddAndTheRestSet) {
  const Json edit = edit_of("--allow a.example --expose ~/data --allow=B.example --network none");
  EXPECT_EQ(edit["add"], R"({"network": {"allow": ["a.example", "b.example"]},
                             "files": {"expose": ["/home/ada/data"]}})"_json);
  EXPECT_EQ(edit["set"], R"({"network": {"mode": "none"}})"_json);
}

TEST(SettingsFlags, TheLastValueWins) {
  EXPECT_EQ(edit_of("--memory 1G --set limits.memory=2G --memory 3G"), edit_of("--memory 3G"));
  EXPECT_EQ(edit_of("--set env.A=b=c")["set"]["env"]["A"], "b=c");
}

TEST(ChooseProject, FollowsTheWorkingDirectory) {
  const settings::PathContext paths{"/nonexistent/ada", "/nonexistent/ada/src"};
  EXPECT_EQ(choose_project("x", std::nullopt, paths), "/nonexistent/ada/src");
  EXPECT_EQ(choose_project("x", "../web/", paths), "/nonexistent/ada/web");
  EXPECT_EQ(choose_project("x", "~/web", paths), "/nonexistent/ada/web");
  EXPECT_EQ(choose_project("share", std::nullopt, {"/usr", "/usr"}), "/usr/share");
  EXPECT_THROW(choose_project("absent", std::nullopt, {"/usr", "/usr"}), Error);
  EXPECT_THROW(choose_project("x", std::nullopt, {"/usr", ""}), Error);
}

/// Whether commands follow this line of a help text.
bool lists_commands(const std::string& heading) {
  return heading.ends_with(':') && heading != "Positionals:" && heading != "Options:" &&
         heading != "Settings:";
}

TEST(Help, GroupsTheCommandsByTask) {
  std::vector<std::string> groups;
  bool in_commands = false;
  for (const auto& line : split(parse("--help").text, '\n')) {
    if (!line.starts_with("  ")) {
      in_commands = lists_commands(line);
      if (in_commands) groups.push_back(line);
    } else if (in_commands) {
      groups.back() += " " + words(line).at(0);
    }
  }
  EXPECT_THAT(
      groups,
      ElementsAre("Make and remove agents: create modify fork destroy",
                  "Work inside: run learn ssh-config",
                  "Watch and control: list status log watch usage stop freeze thaw",
                  "Review and undo changes: diff history undo redo checkpoint apply discard sync",
                  "Give network access and keys: allow deny secret login logout",
                  "Look after the workstation: doctor metrics reclaim"));
  EXPECT_EQ(parse("help").text, parse("--help").text);
}

TEST(Help, OfACommandIsTheSameHoweverItIsAskedFor) {
  const std::string help = parse("secret set --help").text;
  EXPECT_THAT(help, HasSubstr("Usage: agentuser secret set [NAME"));
  EXPECT_EQ(parse("help secret set").text, help);
  // Here the first word names no command, so the parser has all of them.
  EXPECT_EQ(parse("--help secret set").text, help);
}

/// The commands and long flags in the help of `command` and of those under it.
// NOLINTNEXTLINE(misc-no-recursion)
void collect_help(const std::string& command, std::set<std::string>& verbs,
                  std::set<std::string>& flags) {
  bool in_commands = false;
  for (const auto& line : split(parse(command + " --help").text, '\n')) {
    if (!line.starts_with("  ")) in_commands = lists_commands(line);
    const auto fields = words(line);
    if (!line.starts_with("  ") || fields.empty()) continue;
    if (fields[0].starts_with('-')) flags.insert(fields[0].substr(fields[0].find("--") + 2));
    if (!in_commands) continue;
    verbs.insert(fields[0]);
    collect_help(command + " " + fields[0], verbs, flags);
  }
}

TEST(Manual, AndTheCompletionsKnowEveryCommandFlagAndKey) {
  std::set<std::string> verbs;
  std::set<std::string> flags;
  collect_help("", verbs, flags);
  ASSERT_THAT(verbs, testing::Contains("remove"));
  ASSERT_THAT(flags, testing::Contains("follow"));
  for (const std::string file :
       {"man/agentuser.1.scd", "packaging/completions/agentuser.bash",
        "packaging/completions/agentuser.zsh", "packaging/completions/agentuser.fish"}) {
    const std::string text = read_file(AGENTUSER_SOURCE_DIR "/" + file);
    const auto mentions = [&text](const std::string& word) { return text.find(word) != text.npos; };
    for (const auto& verb : verbs) EXPECT_TRUE(mentions(verb)) << verb << " in " << file;
    for (const auto& flag : flags) {
      EXPECT_TRUE(mentions((file.ends_with("fish") ? "-l " : "--") + flag))
          << flag << " in " << file;
    }
    if (file.starts_with("man/")) continue;
    for (const auto& key : settings::setting_keys())
      EXPECT_TRUE(mentions(key)) << key << " in " << file;
  }
}

}  // namespace
}  // namespace agentuser::cli
