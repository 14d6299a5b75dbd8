// The gateway is one thread of coroutines on Asio. These are the types and helpers that they share.
#pragma once

// Boost 1.74 uses std::exchange without including it.
#include <utility>
// clang-format off
#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
// clang-format on
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

#include "lib/net/address.h"

namespace agentuser::gateway {

namespace asio = boost::asio;

template <typename Result = void>
using Task = asio::awaitable<Result>;
using Executor = asio::any_io_executor;
using Socket = asio::ip::tcp::socket;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;

/// Starts a task that runs alongside the caller. An exception ends only that task.
void spawn(const Executor& executor, Task<> task);

/// Awaits an operation, leaving its failure in `error` and not throwing it.
inline auto error_into(ErrorCode& error) {
  return asio::redirect_error(asio::use_awaitable, error);
}

net::IpAddress from_asio(const asio::ip::address& address);
asio::ip::address to_asio(const net::IpAddress& address);

/// Calls a function after a time, unless it is destroyed first.
class Deadline {
 public:
  Deadline(const Executor& executor, Clock::duration after, std::function<void()> action);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() = default;

 private:
  asio::steady_timer timer_;
  std::shared_ptr<std::function<void()>> action_;
};

/// Counts what is in progress, up to a limit.
class Quota {
 public:
  /// A slot is free again when its last copy is destroyed.
  using Slot = std::shared_ptr<const int>;

  explicit Quota(std::size_t limit) : limit_(limit) {}

  /// Null when the limit is reached.
  [[nodiscard]] Slot take() const {
    return static_cast<std::size_t>(slots_.use_count()) > limit_ ? nullptr : slots_;
  }

 private:
  std::size_t limit_;
  Slot slots_ = std::make_shared<const int>();
};

}  // namespace agentuser::gateway
