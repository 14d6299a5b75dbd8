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
/// To root: the stored state has a new file that would run on the owner's side.
inline constexpr char kFlaggedRequest = 'f';
/// To root: the sandbox has ended and every write has been judged.
inline constexpr char kSettledRequest = 'e';
/// To root, after kSettledRequest, with a file that lists what the agent still owns.
inline constexpr char kAgentsFilesRequest = 'a';
/// To the ACL helper, with a file whose ACL the owner cannot set.
inline constexpr char kRepairRequest = 'r';
inline constexpr char kUnlockRequest = 'u';

inline constexpr std::string_view kDone = "y";
inline constexpr std::string_view kRefused = "n";

/// The daemon asks these two on a connection of its own, before a login begins and after the
/// agent's last process. The keeper says kWorking from time to time, and then kDone once it has
/// caught up with every change, or kRefused if that would take long. After kIdleRequest, kDone
/// carries a list of the agent's files, if there are any.
inline constexpr char kLoginRequest = 'l';
inline constexpr char kIdleRequest = 'i';
inline constexpr std::string_view kWorking = "w";
/// In place of kWorking, during work that a login has to wait for, such as recording the history.
inline constexpr std::string_view kKeepWaiting = "h";

/// The event reader returns this packet once it has passed on every event that came before it.
inline constexpr std::string_view kEventBarrier = "b";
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
