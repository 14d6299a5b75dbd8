// The owner's end of the requests in lib/protocol/keeper_messages.h.
#pragma once

#include "lib/protocol/keeper_messages.h"

namespace agentuser::owner::keeper {

/// Returns whether it was done. Throws if the other process has gone.
inline bool ask_process(int socket, char request, const std::vector<int>& descriptors = {}) {
  send_packet(socket, {&request, 1}, descriptors);
  const auto reply = receive_packet(socket, 1);
  if (!reply) throw Error("one of the keeper's processes has ended");
  return reply->data == kDone;
}

}  // namespace agentuser::owner::keeper
