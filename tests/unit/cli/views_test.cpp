#include "cli/views/agent_views.h"

#include <gmock/gmock.h>

#include "cli/views/format.h"
#include "lib/base/text.h"
#include "lib/settings/document.h"

namespace agentuser::cli::views {
namespace {

using testing::HasSubstr;

/// 2026-03-01T12:00:00Z.
constexpr std::time_t kNoon = 1772366400;

TEST(Format, AlignsColumnsByCharacters) {
  EXPECT_EQ(format_table({{"é", "x"}, {"abc", ""}, {"", "y"}}), "é    x\nabc\n     y\n");
}

TEST(Format, WritesDurationsInTwoUnits) {
  EXPECT_EQ(format_duration(0), "0s");
  EXPECT_EQ(format_duration(200), "3m 20s");
  EXPECT_EQ(format_duration(7205), "2h");
  EXPECT_EQ(format_duration(90000), "1d 1h");
}

TEST(Format, ReadsTimesInAnyZone) {
  EXPECT_EQ(parse_rfc3339("2026-03-01T12:00:00Z"), kNoon);
  EXPECT_EQ(parse_rfc3339("2026-03-01T13:30:00.250+01:30"), kNoon);
  EXPECT_EQ(parse_rfc3339("noon"), std::nullopt);
  EXPECT_EQ(format_relative_time("2026-03-01T11:55:00Z", kNoon), "5m ago");
  EXPECT_EQ(format_relative_time("2026-03-03T12:00:00Z", kNoon), "in 2d");
}

TEST(Views, ListsAgents) {
  const std::vector<AgentRow> agents{{.name = "web",
                                      .owner = "ada",
                                      .project = "/home/ada/web",
                                      .state = "running",
                                      .last_used = "2026-03-01T11:55:00Z",
                                      .usage = {.memory_bytes = 2097152U, .cpu_seconds = 61.5}}};
  EXPECT_EQ(format_agent_list(agents, false, {"/home/ada", kNoon}),
            "NAME  STATE    LAST USED  EXPIRES  PROJECT\n"
            "web   running  5m ago     never    ~/web\n");
  EXPECT_THAT(
      format_agent_list(agents, true, {"/home/ada", kNoon}),
      HasSubstr("web   ada    running  1m 1s  2.0 MiB  0 B   5m ago     never    /home/ada/web"));
}

TEST(Views, NamesEachDeniedHostOnceWithItsRemedy) {
  const std::vector<LogEvent> events{
      {.verdict = "denied", .host = "a.example", .rule = "a.example"},
      {.verdict = "denied", .host = "a.example", .rule = "a.example"},
      {.verdict = "allowed", .host = "b.example"},
      {.verdict = "denied", .host = "fd00::1", .rule = "[fd00::1]:22"},
      {.verdict = "denied", .host = "banned.example"}};
  EXPECT_EQ(format_denials(events, "agentuser allow web"),
            "agentuser: the agent was denied a.example, fd00::1, banned.example\n"
            "  try: agentuser allow web a.example\n"
            "  try: agentuser allow web '[fd00::1]:22'\n");
  EXPECT_EQ(format_denials({events[2]}, "agentuser allow web"), "");
}

TEST(Views, ReadEventsOfAnyKind) {
  const auto event = decode_json<LogEvent>(
      R"({"time": "noon", "event": "login", "message": "100%25", "pid": 7})"_json, Strings::kPlain);
  EXPECT_EQ(format_event(event), "noon  login       100%25\n");
  EXPECT_EQ(format_denials({event}, "allow"), "");
}

TEST(Views, SaysWhatIsNotEnforced) {
  SummaryReply summary;
  summary.settings = settings::settings_to_json({});
  summary.enforced = {{"memory", false}, {"network", true}};
  EXPECT_THAT(format_access(summary, {}), HasSubstr("not enforced  memory\n"));
}

TEST(Views, EscapeEveryTextFromASandbox) {
  const std::string hostile = "x\033]0;title\a\r\xff\nforged";
  const std::vector list{hostile};
  const AgentRow row{.name = hostile,
                     .user = hostile,
                     .owner = hostile,
                     .project = hostile,
                     .state = hostile,
                     .last_used = hostile,
                     .expires_at = hostile};
  SummaryReply summary{row};
  summary.settings = settings::settings_to_json({});
  summary.writable = summary.read_only = summary.hidden = summary.protected_ = list;
  summary.presets = summary.warnings = list;
  summary.plan = DryRunPlan{.mounts = {{hostile, hostile, hostile}}};
  summary.plan->units[hostile][hostile] = hostile;
  StatusReply status{row};
  status.settings = summary.settings;
  status.warnings = status.flagged = list;
  status.logins = {{.service = hostile, .since = hostile, .processes = {{7, hostile}}}};
  const LogEvent event{hostile, hostile, hostile, "denied", hostile, hostile};
  const std::vector<SecretRow> secrets{{hostile, hostile, hostile}, {hostile, "gateway", hostile}};

  for (const std::string& text :
       {format_access(summary, {}), format_plan(summary), format_status(status, {}),
        format_event(event), format_agent_list({row}, true, {}), format_secrets(secrets),
        format_warnings(list, list), format_denials({event}, "allow")}) {
    EXPECT_THAT(text, HasSubstr("x\\x1b]0;title"));
    for (const auto& line : split(text, '\n')) {
      EXPECT_TRUE(is_printable(line) && !line.starts_with("forged")) << printable(line);
    }
  }
}

}  // namespace
}  // namespace agentuser::cli::views
