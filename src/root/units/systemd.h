// Transient units, over D-Bus. Every call blocks until systemd has done the work.
#pragma once

#include <future>
#include <map>

#include "lib/bus/system_bus.h"
#include "root/units/agent_units.h"

namespace agentuser::root::units {

class Systemd {
 public:
  /// Call it before the loop runs.
  explicit Systemd(bus::SystemBus& bus);
  Systemd(const Systemd&) = delete;
  Systemd& operator=(const Systemd&) = delete;
  ~Systemd();

  void start(const Unit& unit);
  /// Only queues the start. The result's get() waits for it, and throws if it has failed.
  [[nodiscard]] std::future<void> begin_start(const Unit& unit);
  /// Starts a slice, or gives these properties to the one that is there.
  void ensure_slice(const Unit& slice);
  void set_properties(const Unit& unit);
  bool is_loaded(const std::string& name);
  /// Succeeds if there is no such unit.
  void stop(const std::string& name);

 private:
  using JobResult = std::future<std::string>;

  JobResult queue_job(const std::string& method, const std::function<void(sdbus::Message&)>& write);
  JobResult queue_start(const Unit& unit);

  bus::SystemBus& bus_;
  std::unique_ptr<sdbus::IProxy> manager_;
  /// These belong to the loop's thread: systemd's unique name on the bus, and jobs by object path.
  std::string systemd_name_;
  std::multimap<std::string, std::promise<std::string>> jobs_;
};

}  // namespace agentuser::root::units
