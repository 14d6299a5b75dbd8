// A real terminal, driven through tmux.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/user.h"

namespace agentuser::lab {

/// 120 columns by 40 rows, with TERM=tmux-256color. Its end hangs up on what runs there.
class Terminal {
 public:
  Terminal(User user, const Arguments& arguments, const Options& options);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  void type(const std::string& text) const;
  /// Types a line and presses Enter.
  void enter(const std::string& line) const;
  /// Presses a key as tmux names it: "Enter", "C-c", "C-z", "Tab", "Up".
  void press(const std::string& key) const;
  void resize(int columns, int rows) const;

  /// The screen and what has scrolled off it, with wrapped lines joined.
  [[nodiscard]] std::string screen() const;
  /// Waits until the screen holds `text`. What was typed is on the screen too, so look for
  /// something else.
  [[nodiscard]] testing::AssertionResult shows(const std::string& text,
                                               std::chrono::seconds limit = kCommandDeadline /
                                                                            2) const;
  /// The terminal's device, for `stty -F`.
  [[nodiscard]] std::string device() const;
  /// Waits for the command to end. The result's `out` is the screen.
  Result wait() const;

 private:
  Result tmux(const Arguments& arguments, const Options& options = {}) const;

  User user_;
  std::string command_;
  std::string socket_;
};

}  // namespace agentuser::lab
