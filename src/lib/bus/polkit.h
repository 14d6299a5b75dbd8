#pragma once

#include <map>
#include <set>

#include "lib/bus/system_bus.h"

namespace agentuser::bus {

class Polkit {
 public:
  enum class Answer { kYes, kNo, kNeedsPassword };

  explicit Polkit(SystemBus& bus);
  Polkit(const Polkit&) = delete;
  Polkit& operator=(const Polkit&) = delete;
  ~Polkit();

  /// Blocks for as long as a password prompt is open, up to five minutes. A user may have 4 prompts
  /// open, and everyone together 32.
  Answer ask(const std::string& bus_name, uid_t caller, const std::string& action);

 private:
  Answer prompt(const std::string& bus_name, uid_t caller, const std::string& action);
  /// With an empty `prompt_id` it asks for no password.
  Answer ask_authority(const std::string& bus_name, const std::string& action,
                       const std::string& prompt_id);

  SystemBus& bus_;
  std::unique_ptr<sdbus::IProxy> authority_;
  /// Until when a yes holds, by bus name and action. One command makes several calls in a row, and
  /// the bus never gives a connection's name to another.
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::chrono::steady_clock::time_point> granted_;
  /// Whose password prompts are open.
  std::multiset<uid_t> prompting_;
  unsigned long prompts_begun_ = 0;
};

}  // namespace agentuser::bus
