// The daemon's one loop. Nothing that can block runs on it.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "lib/base/fd.h"

namespace agentuser::bus {

class EventLoop {
 public:
  using Task = std::function<void()>;

  /// What a source of events waits for next.
  struct Interest {
    bool writable = false;
    /// Negative for no limit.
    std::chrono::milliseconds timeout{-1};
  };

  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  /// These two may be called from any thread.
  void post(Task task);
  /// Calls `ready` each time `fd` is readable, until it returns false, and then closes `fd`.
  void watch(Fd fd, std::function<bool(int)> ready);

  /// Drives a library that has its own poll interface: `step` runs when `fd` is ready, when its
  /// timeout passes, and after every posted task. There can be one.
  void drive(int fd, std::function<Interest()> step);
  /// Returns at SIGTERM or SIGINT.
  void run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace agentuser::bus
