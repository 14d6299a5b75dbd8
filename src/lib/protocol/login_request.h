// The command that `agentuser run` asks for, and reading the messages of its session.
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstdint>

#include "lib/protocol/session_messages.h"

namespace agentuser::inline protocol {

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

struct SessionMessage {
  MessageKind kind{};
  std::string text;
  std::vector<Fd> descriptors;

  /// Throws unless the text is a number.
  [[nodiscard]] int number() const;
};

/// Empty once the peer has gone and all that it sent has been read.
std::optional<SessionMessage> receive_message(int socket);

/// Stops early if the session has gone, which leaves its reason to be read.
void send_login_request(int socket, const LoginRequest& request);
/// Empty if the caller has gone.
std::optional<LoginRequest> receive_login_request(int socket);

/// Whether NAME=VALUE describes the caller's terminal or language. No other variable is passed on.
bool is_passed_variable(std::string_view assignment);

}  // namespace agentuser::inline protocol
