#include "lib/bus/system_bus.h"

#include <poll.h>

#include <future>

#include "lib/bus/sdbus.h"

namespace agentuser::bus {

RemoteError::RemoteError(std::string name, const std::string& message)
    : Error(message, "agentuser doctor"), name_(std::move(name)) {}

SystemBus::SystemBus(EventLoop& loop)
    : loop_(loop), connection_(sdbus::createSystemBusConnection()) {
  loop.drive(connection_->getEventLoopPollData().fd, [this] {
    // A bounded batch, so that a flood of calls cannot keep logins waiting.
    constexpr int kBatch = 32;
    int handled = 0;
    while (handled < kBatch && dbus::process_one(*connection_)) ++handled;
    const auto wanted = connection_->getEventLoopPollData();
    return EventLoop::Interest{
        (wanted.events & POLLOUT) != 0,
        std::chrono::milliseconds(handled == kBatch ? 0 : wanted.getPollTimeout())};
  });
}

SystemBus::~SystemBus() = default;

void SystemBus::call(sdbus::IProxy& proxy, const RemoteCall& call) {
  const auto done = std::make_shared<std::promise<void>>();
  const auto on_reply = [done, &call](sdbus::MethodReply& reply, const sdbus::Error* error) {
    try {
      if (error != nullptr) throw RemoteError(error->getName(), error->getMessage());
      if (call.read_reply) call.read_reply(reply);
      done->set_value();
    } catch (const std::exception&) {
      done->set_exception(std::current_exception());
    }
  };
  auto result = done->get_future();
  if (!call.lingers) {
    std::unique_lock lock(places_mutex_);
    place_freed_.wait(lock, [this] { return free_places_ > 0; });
    --free_places_;
  }
  loop_.post([done, on_reply, &proxy, &call] {
    try {
      auto message = dbus::make_call(proxy, call.interface, call.method);
      call.write_arguments(message);
      dbus::call_async(proxy, message, on_reply, call.timeout_seconds * std::uint64_t{1000000});
    } catch (const std::exception&) {
      done->set_exception(std::current_exception());
    }
  });
  result.wait();
  if (!call.lingers) {
    const std::scoped_lock lock(places_mutex_);
    ++free_places_;
    place_freed_.notify_one();
  }
  result.get();
}

}  // namespace agentuser::bus
