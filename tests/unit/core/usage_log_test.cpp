#include "root/agents/usage_log.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "lib/base/calendar.h"
#include "lib/base/files.h"

namespace agentuser::root::agents {
namespace {

class UsageLogTest : public testing::Test {
 protected:
  UsageLogTest() { EXPECT_NE(::mkdtemp(directory.data()), nullptr); }
  ~UsageLogTest() override { std::filesystem::remove_all(directory); }

  static std::uint64_t tokens(const UsageLog& log, Time since, const std::string& name = "one") {
    return log.since(since, "ada")["ada"][name].tokens();
  }

  std::string directory = testing::TempDir() + "usage-XXXXXX";
  Time now = current_time();
};

TEST_F(UsageLogTest, ACrashNeitherLosesNorRepeatsACount) {
  {
    UsageLog log(directory);
    log.note("7", "ada", "one", {.input_tokens = 10}, now - std::chrono::days(3));
    log.note("7", "ada", "one", {.input_tokens = 30}, now);
    log.save(now);
    log.note("7", "ada", "one", {.input_tokens = 35}, now);
  }
  UsageLog log(directory);
  log.note("7", "ada", "one", {.input_tokens = 35}, now);
  EXPECT_EQ(tokens(log, Time()), 35U);
  EXPECT_EQ(tokens(log, now), 25U);
  log.forget("7");
  log.note("7", "ada", "one", {.input_tokens = 4}, now);
  EXPECT_EQ(tokens(log, Time()), 39U);
  EXPECT_THAT(log.since(Time(), "bob"), testing::IsEmpty());
}

TEST_F(UsageLogTest, IsBoundedInDaysAndNames) {
  UsageLog log(directory);
  for (int day = 0; day < 420; ++day)
    log.note(std::to_string(day), "ada", "one", {.input_tokens = 1}, now - std::chrono::days(day));
  for (int agent = 0; agent < 300; ++agent)
    log.note("n" + std::to_string(agent), "ada", std::to_string(agent), {.input_tokens = 1}, now);
  log.save(now);
  EXPECT_EQ(list_directory(directory).size(), 400U);
  EXPECT_EQ(tokens(UsageLog(directory), Time()), 400U);
  EXPECT_EQ(log.since(now, "ada")["ada"].size(), UsageLog::kMostNames + 1);
  EXPECT_EQ(tokens(log, now, "(others)"), 45U);
}

TEST(Calendar, APeriodBeginsAtMidnightOnItsFirstDay) {
  std::tm sunday{.tm_hour = 23, .tm_mday = 3, .tm_mon = 0, .tm_year = 127, .tm_isdst = -1};
  const Time time{std::chrono::seconds(std::mktime(&sunday))};
  EXPECT_EQ(local_date(start_of(Period::kDay, time, 1)), "2027-01-04");
  EXPECT_EQ(local_date(start_of(Period::kWeek, time)), "2026-12-28");
  EXPECT_EQ(local_date(start_of(Period::kWeek, time, 1)), "2027-01-04");
  EXPECT_EQ(local_date(start_of(Period::kMonth, time, 1)), "2027-02-01");
  EXPECT_EQ(local_parts(start_of(Period::kMonth, time)).tm_hour, 0);
}

}  // namespace
}  // namespace agentuser::root::agents
