// The daemon's connection to the system bus. Only the loop's thread touches it; other threads hand
// their calls over and wait.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "lib/base/error.h"
#include "lib/bus/event_loop.h"

namespace sdbus {
class IConnection;
class IProxy;
class Message;
}  // namespace sdbus

namespace agentuser::bus {

/// An error that another service returned.
class RemoteError : public Error {
 public:
  RemoteError(std::string name, const std::string& message);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
};

struct RemoteCall {
  std::string interface;
  std::string method;
  /// These two run on the loop's thread, while the caller waits.
  std::function<void(sdbus::Message&)> write_arguments;
  std::function<void(sdbus::Message&)> read_reply;
  unsigned timeout_seconds = 90;
  /// It waits for a person, so it takes none of the places below. Its caller limits it.
  bool lingers = false;
};

class SystemBus {
 public:
  explicit SystemBus(EventLoop& loop);
  SystemBus(const SystemBus&) = delete;
  SystemBus& operator=(const SystemBus&) = delete;
  ~SystemBus();

  [[nodiscard]] EventLoop& loop() const { return loop_; }
  [[nodiscard]] sdbus::IConnection& connection() const { return *connection_; }

  /// Blocks until the reply, so the loop's own thread must not call it.
  void call(sdbus::IProxy& proxy, const RemoteCall& call);

 private:
  EventLoop& loop_;
  std::unique_ptr<sdbus::IConnection> connection_;
  /// The bus refuses a connection's calls while 128 of them wait for replies.
  unsigned free_places_ = 64;
  std::mutex places_mutex_;
  std::condition_variable place_freed_;
};

}  // namespace agentuser::bus
