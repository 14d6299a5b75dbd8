#include "cli/views/watch_view.h"

#include <gmock/gmock.h>

#include "lib/base/text.h"

namespace agentuser::cli::views {
namespace {

WatchState crowded_state(const std::string& text) {
  const Login login{
      .service = text, .active = true, .processes = std::vector(30, LoginProcess{7, text})};
  StatusReply status{{.name = text, .state = "running"}};
  status.logins.assign(3, login);
  return {.agents = std::vector(20, WatchedAgent{.status = status, .cpu_percent = 12.0}),
          .events = std::vector(200, WatchedEvent{text, {.message = text}}),
          .waiting = {{"web", {.host = text, .port = 443}}},
          .answerable = true,
          .remark = text};
}

TEST(WatchView, FitsAnyScreenAndShowsTextAsText) {
  const WatchState state = crowded_state("x\033[2J\r\n" + std::string(150, 'y'));
  for (const std::size_t rows : {1U, 2U, 5U, 7U, 24U, 300U}) {
    for (const std::size_t columns : {0U, 1U, 20U, 79U, 500U}) {
      const auto screen = draw_watch(state, rows, columns, {});
      EXPECT_EQ(screen.size(), rows);
      for (const auto& line : screen) EXPECT_TRUE(line.size() <= columns && is_printable(line));
    }
  }
}

TEST(WatchView, ShowsAllOfAWaitingName) {
  const std::string host = "api.example.org." + std::string(200, 'a') + ".elsewhere.example";
  EXPECT_THAT(join(draw_watch(crowded_state(host), 24, 79, {}), ""),
              testing::HasSubstr(host + ":443"));
}

TEST(WatchView, OffersKeysOnlyWhenTheyWork) {
  WatchState state = crowded_state("example.org");
  EXPECT_THAT(draw_watch(state, 24, 79, {}).back(), testing::HasSubstr("y allow once"));
  state.answerable = false;
  EXPECT_EQ(draw_watch(state, 24, 79, {}).back(), "");
}

}  // namespace
}  // namespace agentuser::cli::views
