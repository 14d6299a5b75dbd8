// Finds the caller's terminal, and switches it to raw mode and back, for `run` and `watch`.
#pragma once

#include "lib/protocol/login_request.h"

namespace agentuser::cli::terminal {

class Terminal {
 public:
  /// Looks at stdin, stdout and stderr. None of them need be a terminal.
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { restore_modes(); }

  /// Describes streams for the command that look to it as the caller's streams do.
  [[nodiscard]] LoginStreams streams() const;
  /// These return the descriptors to read keys from and to draw on, or -1 if there is none.
  [[nodiscard]] int keyboard() const { return keyboard_; }
  [[nodiscard]] int screen() const { return screen_; }
  [[nodiscard]] winsize size() const;

  /// Returns whether stdin and stdout are both the terminal, so that no other part of a pipeline
  /// competes for it.
  [[nodiscard]] bool is_interactive() const;
  [[nodiscard]] bool in_foreground() const;
  /// Returns whether the terminal turns "\n" into "\r\n".
  [[nodiscard]] bool adds_carriage_returns() const;

  /// Makes the terminal deliver every key at once and unchanged, until `restore_modes`.
  void make_raw();
  void restore_modes();
  [[nodiscard]] bool is_raw() const { return saved_modes_.has_value(); }

 private:
  std::array<StreamKind, 3> kinds_{};
  Fd controlling_;
  int keyboard_ = -1;
  int screen_ = -1;
  std::optional<termios> saved_modes_;
};

}  // namespace agentuser::cli::terminal
