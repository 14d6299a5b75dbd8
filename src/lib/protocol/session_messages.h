// What `agentuser run` and the far end of its socket say to each other. Descriptors travel one way
// only, out of the sandbox, so nothing of the owner's can reach the agent.
#pragma once

#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/unix_socket.h"

namespace agentuser::inline protocol {

/// Where agentuser-session leaves the caller's socket for agentuser-supervisor.
inline constexpr int kCallerSocket = STDIN_FILENO;
inline constexpr std::size_t kMessageTextLimit = 32U << 10U;

enum class MessageKind : char {
  // From the caller.
  kRequestPart = 'p',
  kRequestEnd = 'r',
  /// Send this signal to the command.
  kSignal = 'k',
  /// Continue the command: in the foreground of its terminal if the number is 1.
  kResume = 'c',

  // From the session.
  /// A sentence from PAM.
  kNotice = 'n',
  /// The message of an ErrorReply.
  kFailure = 'f',
  /// Carries the far end of each pipe, in the order of the streams, and then the terminal's master.
  kStarted = 's',
  /// The command was stopped by this signal.
  kStopped = 'z',
  /// The command ended with this wait() status.
  kExited = 'x',
};

/// False if the peer has gone.
inline bool send_message(int socket, MessageKind kind, std::string_view text = {},
                         const std::vector<int>& descriptors = {}) try {
  send_packet(socket, static_cast<char>(kind) + std::string(text.substr(0, kMessageTextLimit)),
              descriptors);
  return true;
} catch (const SystemError& error) {
  if (error.number() != EPIPE && error.number() != ECONNRESET) throw;
  return false;
}

}  // namespace agentuser::inline protocol
