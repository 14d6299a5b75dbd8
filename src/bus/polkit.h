#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "bus/system_bus.h"

namespace agentuser {

class Polkit {
 public:
  enum class Answer { kYes, kNo, kNeedsPassword };

  explicit Polkit(SystemBus& bus);
  Polkit(const Polkit&) = delete;
  Polkit& operator=(const Polkit&) = delete;
  ~Polkit();

  /// Blocks for as long as a password prompt is open, up to five minutes.
  Answer ask(const std::string& bus_name, const std::string& action);

 private:
  Answer ask_authority(const std::string& bus_name, const std::string& action);

  SystemBus& bus_;
  std::unique_ptr<sdbus::IProxy> authority_;
  /// Until when a yes holds, by bus name and action. One command makes several calls in a row, and
  /// the bus never gives a connection's name to another.
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::chrono::steady_clock::time_point> granted_;
};

}  // namespace agentuser
