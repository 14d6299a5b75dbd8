#include "root/agents/planner_client.h"

#include "lib/base/unix_socket.h"
#include "lib/protocol/job.h"

namespace agentuser::root::agents {
namespace {

/// Empty if the planner went away before it answered.
std::optional<Opaque> try_planner(const Opaque& call) try {
  const Fd socket = connect_to(kPlannerSocket, SOCK_STREAM);
  write_all(socket.get(), call.bytes);
  check(::shutdown(socket.get(), SHUT_WR), "finish a request");
  return await_result(socket.get(), {{"agentuser-planner"}, std::chrono::seconds(60)});
} catch (const SystemError&) {
  return std::nullopt;
}

}  // namespace

Opaque call_planner(const Opaque& call) {
  // An upgrade restarts the planner, and that must not fail a request and so stop a sandbox.
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (auto reply = try_planner(call)) return std::move(*reply);
  }
  throw Error("agentuser-planner does not answer", "agentuser doctor");
}

Opaque RememberedReply::reply_to(const Opaque& call, Age oldest) {
  constexpr std::size_t kLargestRemembered = 1U << 20U;
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (call == call_ && now - asked_ < oldest) return reply_;
  lock.unlock();
  Opaque reply = call_planner(call);
  if (call.bytes.size() > kLargestRemembered) return reply;
  lock.lock();
  call_ = call;
  asked_ = now;
  return reply_ = std::move(reply);
}

}  // namespace agentuser::root::agents
