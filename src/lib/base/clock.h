// Times as agentuser stores and reports them.
#pragma once

#include <array>
#include <chrono>
#include <ctime>
#include <string>

namespace agentuser::inline base {

using Time = std::chrono::sys_time<std::chrono::microseconds>;

inline Time current_time() {
  return std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now());
}

/// RFC 3339, in UTC, to the second.
inline std::string format_time(Time time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&seconds, &parts))};
}

}  // namespace agentuser::inline base
