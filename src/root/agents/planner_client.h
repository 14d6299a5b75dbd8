// Asking the planner, which parses for root what owners and agents have written.
#pragma once

#include <mutex>

#include "lib/protocol/planner.h"

namespace agentuser::root::agents {

/// Returns the packed reply to a packed PlannerCall, or throws the planner's error.
Opaque call_planner(const Opaque& call);

template <typename Request>
Opaque planner_call(const Request& request) {
  return pack(PlannerCall{Request::kKind, pack(request)});
}

template <typename Request>
typename Request::Reply ask_planner(const Request& request) {
  return unpack<typename Request::Reply>(call_planner(planner_call(request)).bytes);
}

/// Spares the planner a request that is, byte for byte, the same as the one before. Any thread may
/// use it.
class RememberedReply {
 public:
  using Age = std::chrono::steady_clock::duration;

  template <typename Request>
  typename Request::Reply ask(const Request& request, Age oldest = Age::max()) {
    return unpack<typename Request::Reply>(reply_to(planner_call(request), oldest).bytes);
  }

 private:
  Opaque reply_to(const Opaque& call, Age oldest);

  std::mutex mutex_;
  Opaque call_;
  Opaque reply_;
  std::chrono::steady_clock::time_point asked_;
};

}  // namespace agentuser::root::agents
