// Days and periods of the workstation's own calendar.
#pragma once

#include "lib/base/clock.h"

namespace agentuser::inline base {

/// A week begins on Monday.
enum class Period { kDay, kWeek, kMonth };
inline constexpr std::array<std::string_view, 3> kPeriodNames{"day", "week", "month"};

inline std::tm local_parts(Time time) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  ::localtime_r(&seconds, &parts);
  return parts;
}

/// Such as "2026-03-01". These sort as the days do.
inline std::string local_date(Time time) {
  const std::tm parts = local_parts(time);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F", &parts)};
}

/// When the period that holds `time` began, or when the one `later` periods on begins.
inline Time start_of(Period period, Time time, int later = 0) {
  const std::tm now = local_parts(time);
  std::tm start{.tm_mday = 1, .tm_mon = now.tm_mon, .tm_year = now.tm_year, .tm_isdst = -1};
  if (period == Period::kDay) start.tm_mday = now.tm_mday + later;
  if (period == Period::kWeek) start.tm_mday = now.tm_mday - (now.tm_wday + 6) % 7 + 7 * later;
  if (period == Period::kMonth) start.tm_mon += later;
  return Time(std::chrono::seconds(std::mktime(&start)));
}

}  // namespace agentuser::inline base
