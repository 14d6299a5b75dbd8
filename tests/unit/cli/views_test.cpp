#include "cli/views/agent_views.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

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
  const Json agents = R"([{"name": "web", "owner": "ada", "state": "running",
    "project": "/home/ada/web", "last_used": "2026-03-01T11:55:00Z", "expires_at": null,
    "usage": {"memory_bytes": 2097152, "cpu_seconds": 61.5}}])"_json;
  EXPECT_EQ(format_agent_list(agents, false, {"/home/ada", kNoon}),
            "NAME  STATE    LAST USED  EXPIRES  PROJECT\n"
            "web   running  5m ago     never    ~/web\n");
  EXPECT_THAT(format_agent_list(agents, true, {"/home/ada", kNoon}),
              HasSubstr("web   ada    running  1m 1s  2.0 MiB  5m ago     never    /home/ada/web"));
}

TEST(Views, NamesEachDeniedHostOnceWithItsRemedy) {
  const Json events = R"([
    {"verdict": "denied", "host": "a.example", "rule": "a.example"},
    {"verdict": "denied", "host": "a.example", "rule": "a.example"},
    {"verdict": "allowed", "host": "b.example"},
    {"verdict": "denied", "host": "fd00::1", "rule": "[fd00::1]:22"},
    {"verdict": "denied", "host": "banned.example"}])"_json;
  EXPECT_EQ(format_denials(events, "agentuser allow web"),
            "agentuser: the agent was denied a.example, fd00::1, banned.example\n"
            "  try: agentuser allow web a.example\n"
            "  try: agentuser allow web '[fd00::1]:22'\n");
  EXPECT_EQ(format_denials(Json::array({events[2]}), "agentuser allow web"), "");
}

TEST(Views, SaysWhatIsNotEnforced) {
  const Json summary{{"settings", settings::settings_to_json({})},
                     {"enforced", {{"memory", false}, {"network", true}}}};
  EXPECT_THAT(format_access(summary, {}), HasSubstr("not enforced  memory\n"));
}

TEST(Views, EscapeEveryTextFromASandbox) {
  const std::string hostile = "x\033]0;title\a\r\xff\nforged";
  const Json list = Json::array({hostile});
  Json answer{{"settings", settings::settings_to_json({})}, {"verdict", "denied"}};
  for (const char* key : {"name", "user", "owner", "project", "state", "last_used", "expires_at",
                          "time", "event", "message", "host", "rule", "variable", "service",
                          "since", "command", "kind", "target", "source"}) {
    answer[key] = hostile;
  }
  const Json item = answer;
  for (const char* key :
       {"writable", "read_only", "hidden", "protected", "presets", "warnings", "flagged"}) {
    answer[key] = list;
  }
  Json login = item;
  login["processes"] = Json::array({item});
  answer["logins"] = Json::array({login});
  answer["plan"]["mounts"] = Json::array({item});
  answer["plan"]["units"][hostile][hostile] = hostile;
  const Json answers = Json::array({answer});

  for (const std::string& text :
       {format_access(answer, {}), format_plan(answer), format_status(answer, {}),
        format_event(answer), format_agent_list(answers, true, {}), format_secrets(answers),
        format_warnings(answer), format_denials(answers, "allow")}) {
    EXPECT_THAT(text, HasSubstr("x\\x1b]0;title"));
    for (const auto& line : split(text, '\n')) {
      EXPECT_TRUE(is_printable(line) && !line.starts_with("forged")) << printable(line);
    }
  }
}

}  // namespace
}  // namespace agentuser::cli::views
