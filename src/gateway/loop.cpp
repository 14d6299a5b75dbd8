#include "gateway/loop.h"

#include <boost/asio/co_spawn.hpp>
#include <cstdio>

#include "lib/base/error.h"

namespace agentuser::gateway {
namespace {

void report_task_end(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const boost::system::system_error&) {
    // A peer went away, or a deadline closed its socket.
  } catch (const std::exception& error) {
    std::fputs((describe(error) + "\n").c_str(), stderr);
  }
}

}  // namespace

void spawn(const Executor& executor, Task<> task) {
  asio::co_spawn(executor, std::move(task),
                 [](const std::exception_ptr& failure) { report_task_end(failure); });
}

net::IpAddress from_asio(const asio::ip::address& address) {
  return address.is_v4() ? net::IpAddress::from_v4(address.to_v4().to_bytes().data())
                         : net::IpAddress::from_v6(address.to_v6().to_bytes().data());
}

asio::ip::address to_asio(const net::IpAddress& address) {
  const auto& bytes = address.bytes();
  if (address.is_v4()) {
    return asio::ip::address_v4(
        asio::ip::address_v4::bytes_type{{bytes[0], bytes[1], bytes[2], bytes[3]}});
  }
  return asio::ip::address_v6(bytes);
}

Deadline::Deadline(const Executor& executor, Clock::duration after, std::function<void()> action)
    : timer_(executor, after), action_(std::make_shared<std::function<void()>>(std::move(action))) {
  // Asio cannot cancel a wait that has already expired, so the handler checks whether the Deadline
  // still exists.
  timer_.async_wait([pending = std::weak_ptr(action_)](const ErrorCode&) {
    if (const auto due = pending.lock()) (*due)();
  });
}

}  // namespace agentuser::gateway
