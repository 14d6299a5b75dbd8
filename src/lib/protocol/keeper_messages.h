// What the owner's part of the keeper asks of the others, over socket pairs. The first byte of a
// request says what it is, and the reply is kDone or kRefused.
#pragma once

#include "lib/base/error.h"
#include "lib/base/unix_socket.h"

namespace agentuser::inline protocol {

/// To root, with a file that holds a Cover.
inline constexpr char kCoverRequest = 'c';
/// To root, with a file that holds the keeper's state.
inline constexpr char kStoreRequest = 's';
/// To root: the sandbox has ended and every write has been judged.
inline constexpr char kSettledRequest = 'e';
/// To the ACL helper, with a file whose ACL the owner cannot set.
inline constexpr char kRepairRequest = 'r';
inline constexpr char kUnlockRequest = 'u';

inline constexpr std::string_view kDone = "y";
inline constexpr std::string_view kRefused = "n";

/// The most that the event reader sends at once.
inline constexpr std::size_t kEventBufferSize = 32U << 10U;

/// Calls `handle(request, file)` until the peer goes. `file` is empty if none came.
template <typename Handler>
void answer_requests(int socket, Handler handle) {
  while (auto request = receive_packet(socket, 1)) {
    std::string_view reply = kDone;
    try {
      handle(request->data.front(),
             request->descriptors.empty() ? Fd() : std::move(request->descriptors.front()));
    } catch (const Error&) {
      reply = kRefused;
    }
    send_packet(socket, reply);
  }
}

}  // namespace agentuser::inline protocol
