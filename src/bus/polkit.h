#pragma once

#include <memory>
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
  SystemBus& bus_;
  std::unique_ptr<sdbus::IProxy> authority_;
};

}  // namespace agentuser
