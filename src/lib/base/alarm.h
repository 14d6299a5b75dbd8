// Lets a thread rest until a time, or until another thread wakes it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace agentuser::inline base {

class Alarm {
 public:
  /// If the thread is at work, its next rest ends at once.
  void wake() {
    const std::scoped_lock lock(mutex_);
    is_wanted_ = true;
    woken_.notify_one();
  }

  void rest_until(const auto& time) {
    std::unique_lock lock(mutex_);
    woken_.wait_until(lock, time, [this] { return is_wanted_; });
    is_wanted_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_wanted_ = false;
};

}  // namespace agentuser::inline base
