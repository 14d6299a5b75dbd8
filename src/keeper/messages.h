// What the keeper's processes ask of each other, over socket pairs. The first byte of a request
// says what it is, and the reply is kDone or the text of an error.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/unix_socket.h"

namespace agentuser {

/// To the supervisor: a CoverKind as one byte, a path, a NUL and the cover's contents.
inline constexpr char kCoverRequest = 'c';
/// To the supervisor, with a file that holds the findings.
inline constexpr char kStoreRequest = 's';
/// To the supervisor: the sandbox has ended and every write has been judged.
inline constexpr char kSettledRequest = 'e';
/// To the deputy, with a file of the agent's.
inline constexpr char kRepairRequest = 'r';
inline constexpr char kUnlockRequest = 'u';

inline constexpr std::string_view kDone = "done";
inline constexpr std::size_t kKeeperMessageLimit = 96U << 10U;

/// Returns the reply. Throws if the other process has gone.
inline std::string ask_process(int socket, std::string_view request,
                               const std::vector<int>& descriptors = {}) {
  constexpr std::size_t kReplyLimit = 1024;
  send_packet(socket, request, descriptors);
  auto reply = receive_packet(socket, kReplyLimit);
  if (!reply) throw Error("one of the keeper's processes has ended");
  return std::move(reply->data);
}

/// Answers requests until the peer goes.
template <typename Handler>
void answer_requests(int socket, std::size_t limit, Handler handle) {
  constexpr std::size_t kLongestError = 1000;
  while (auto request = receive_packet(socket, limit)) {
    std::string reply(kDone);
    try {
      handle(*request);
    } catch (const Error& error) {
      reply = std::string(error.what()).substr(0, kLongestError);
    }
    send_packet(socket, reply);
  }
}

}  // namespace agentuser
