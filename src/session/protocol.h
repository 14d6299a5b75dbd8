// What `agentuser run` and agentuser-session say to each other. Descriptors travel one way only,
// out of the sandbox, so nothing of the owner's can reach the agent.
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/fd.h"

namespace agentuser {

/// More than exec accepts: the kernel stops at 6 MiB.
inline constexpr std::size_t kLoginRequestLimit = 8U << 20U;

enum class StreamKind : std::uint8_t {
  kPipe,
  kTerminal,
  /// For stderr: it shares stdout's pipe, which keeps the order of the two.
  kWithOutput,
};

struct LoginStreams {
  /// stdin, stdout and stderr.
  std::array<StreamKind, 3> kinds{};
  /// Whether the command starts in the foreground of its terminal.
  bool foreground = false;
  termios modes{};
  winsize size{};

  [[nodiscard]] bool has_terminal() const;
};

struct LoginRequest {
  LoginStreams streams;
  std::string directory;
  std::vector<std::string> environment;
  /// Empty for an interactive shell.
  std::vector<std::string> command;
};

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
  /// An error, as describe() writes it.
  kFailure = 'f',
  /// Carries the far end of each pipe, in the order of the streams, and then the terminal's master.
  kStarted = 's',
  /// The command was stopped by this signal.
  kStopped = 'z',
  /// The command ended with this wait() status.
  kExited = 'x',
};

struct SessionMessage {
  MessageKind kind{};
  std::string text;
  std::vector<Fd> descriptors;

  /// Throws unless the text is a number.
  [[nodiscard]] int number() const;
};

/// False if the peer has gone.
bool send_message(int socket, MessageKind kind, std::string_view text = {},
                  const std::vector<int>& descriptors = {});
/// Empty once the peer has gone and all that it sent has been read.
std::optional<SessionMessage> receive_message(int socket);

/// Stops early if the session has gone, which leaves its reason to be read.
void send_login_request(int socket, const LoginRequest& request);
/// Empty if the caller has gone.
std::optional<LoginRequest> receive_login_request(int socket);

/// The inverse of describe(), for an error that another process or a PAM module has put in words.
Error read_described_error(std::string_view text);

/// Whether NAME=VALUE describes the caller's terminal or language. No other variable is passed on.
bool is_passed_variable(std::string_view assignment);

}  // namespace agentuser
