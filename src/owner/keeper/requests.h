// The owner's end of the requests in lib/protocol/keeper_messages.h.
#pragma once

#include <mutex>

#include "lib/protocol/keeper_messages.h"
#include "lib/tree/open_tree.h"

namespace agentuser::owner::keeper {

/// Returns whether it was done. Throws if the other process has gone.
inline bool ask_process(int socket, char request, const std::vector<int>& descriptors = {}) {
  send_packet(socket, {&request, 1}, descriptors);
  const auto reply = receive_packet(socket, 1);
  if (!reply) throw Error("one of the keeper's processes has ended");
  return reply->data == kDone;
}

inline bool ask_acl_helper(const KeeperStart& start, const tree::Inode& file, bool unlock) {
  // The guard and the history both ask, each from its own thread.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  return start.acl_helper >= 0 &&
         ask_process(start.acl_helper, unlock ? kUnlockRequest : kRepairRequest, {file.fd()});
}

inline bool ask_root(const KeeperStart& start, char request, const Opaque& attached) {
  return ask_process(start.root, request, {memory_file(attached.bytes).get()});
}

}  // namespace agentuser::owner::keeper
