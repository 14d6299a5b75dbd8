#include "root/agents/planner_client.h"

#include <thread>

#include "lib/base/unix_socket.h"
#include "lib/protocol/job.h"

namespace agentuser::root::agents {

Opaque call_planner(const Opaque& call) {
  constexpr timeval kPatience{.tv_sec = 40};
  const Job job{{"agentuser-planner"}, std::chrono::seconds(kPatience.tv_sec)};
  // An upgrade restarts the planner, and that must not fail a request and so stop a sandbox.
  for (const int pause : {0, 50, 300}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    try {
      const Fd socket = connect_to(kPlannerSocket, SOCK_STREAM);
      ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
      write_all(socket.get(), call.bytes);
      ::shutdown(socket.get(), SHUT_WR);
      if (!wait_readable(socket.get(), job.patience)) break;
      if (auto reply = await_result(socket.get(), job)) return std::move(*reply);
    } catch (const SystemError& error) {
      if (error.number() == EAGAIN) break;
    }
  }
  throw PlannerDown();
}

Opaque RememberedReply::reply_to(const Opaque& call) {
  constexpr std::size_t kLargestRemembered = 1U << 20U;
  std::unique_lock lock(mutex_);
  if (call == call_) return reply_;
  lock.unlock();
  Opaque reply = call_planner(call);
  if (call.bytes.size() > kLargestRemembered) return reply;
  lock.lock();
  call_ = call;
  return reply_ = std::move(reply);
}

}  // namespace agentuser::root::agents
