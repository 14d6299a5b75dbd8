// The daemon's object on the bus. Each call gets a thread, so none waits for another.
#pragma once

#include <variant>

#include "lib/bus/system_bus.h"
#include "lib/protocol/job.h"

namespace sdbus {
class IObject;
class MethodCall;
}  // namespace sdbus

namespace agentuser::bus {

struct BusRequest {
  /// These three come from the bus, not from the caller.
  std::string bus_name;
  uid_t uid = static_cast<uid_t>(-1);
  pid_t pid = 0;

  std::string name;
  std::string options;
  /// Sends the Progress signal to this caller alone.
  ProgressSink report;
};

/// JSON text, or a descriptor.
using BusReply = std::variant<std::string, Fd>;

struct BusMethod {
  std::string name;
  bool returns_descriptor = false;
  std::function<BusReply(const BusRequest&)> handle;
};

class ManagerService {
 public:
  explicit ManagerService(SystemBus& bus);
  ManagerService(const ManagerService&) = delete;
  ManagerService& operator=(const ManagerService&) = delete;
  ~ManagerService();

  /// Takes the name on the bus. Call it before the loop runs.
  void publish(const std::vector<BusMethod>& methods);
  /// Sends the Changed signal. Any thread may call it.
  void announce_change(const std::string& name);

 private:
  void accept(const BusMethod& method, sdbus::MethodCall call);
  void finish(unsigned long number, uid_t caller,
              const std::function<void(sdbus::MethodCall&)>& answer);
  ProgressSink progress_to(const BusRequest& request);

  SystemBus& bus_;
  std::unique_ptr<sdbus::IObject> object_;
  /// The rest belongs to the loop's thread.
  std::map<unsigned long, std::unique_ptr<sdbus::MethodCall>> pending_;
  std::map<uid_t, unsigned> pending_of_user_;
  unsigned long calls_ = 0;
};

}  // namespace agentuser::bus
