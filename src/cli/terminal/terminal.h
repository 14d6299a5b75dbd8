// The caller's terminal, as `run` sees it.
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

  /// The streams that give a command the same view.
  [[nodiscard]] LoginStreams streams() const;
  /// Where keys come from, and where what the command draws goes. -1 if there is nowhere.
  [[nodiscard]] int keyboard() const { return keyboard_; }
  [[nodiscard]] int screen() const { return screen_; }
  [[nodiscard]] winsize size() const;

  /// Both stdin and stdout are the terminal, so no other part of a pipeline competes for it.
  [[nodiscard]] bool is_interactive() const;
  [[nodiscard]] bool in_foreground() const;
  /// Whether the terminal is turning "\n" into "\r\n".
  [[nodiscard]] bool adds_carriage_returns() const;

  /// Has every key delivered at once and unchanged, until `restore_modes`.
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
