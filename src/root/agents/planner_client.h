// Asking the planner, which parses for root what owners and agents have written.
#pragma once

#include <mutex>

#include "lib/protocol/planner.h"

namespace agentuser::root::agents {

/// The planner gave no answer, as opposed to an answer that is an error.
struct PlannerDown : Error {
  PlannerDown() : Error("agentuser-planner does not answer", "agentuser doctor") {}
};

/// Returns the packed reply to a packed PlannerCall, or throws the planner's error.
Opaque call_planner(const Opaque& call);

/// Spares the planner a request that is, byte for byte, the same as the one before. Any thread may
/// use it.
class RememberedReply {
 public:
  Opaque reply_to(const Opaque& call);

 private:
  std::mutex mutex_;
  Opaque call_;
  Opaque reply_;
};

/// Give `remembered` only with a request whose reply depends on nothing but the request.
template <typename Request>
typename Request::Reply ask_planner(const Request& request, RememberedReply* remembered = nullptr) {
  const Opaque call = pack(PlannerCall{Request::kKind, pack(request)});
  const Opaque reply = remembered != nullptr ? remembered->reply_to(call) : call_planner(call);
  return unpack<typename Request::Reply>(reply.bytes);
}

}  // namespace agentuser::root::agents
