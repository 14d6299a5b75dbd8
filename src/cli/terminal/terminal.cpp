#include "cli/terminal/terminal.h"

#include <fcntl.h>
#include <sys/ttydefaults.h>

#include <csignal>

namespace agentuser::cli::terminal {
namespace {

bool output_and_errors_share_a_file() {
  const struct stat output = stat_of(STDOUT_FILENO);
  const struct stat errors = stat_of(STDERR_FILENO);
  return output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

}  // namespace

Terminal::Terminal() {
  for (const int fd : {STDIN_FILENO, STDERR_FILENO, STDOUT_FILENO}) {
    if (::isatty(fd) == 0) continue;
    kinds_.at(static_cast<std::size_t>(fd)) = StreamKind::kTerminal;
    (fd == STDIN_FILENO ? keyboard_ : screen_) = fd;
  }
  if (kinds_[2] == StreamKind::kPipe && output_and_errors_share_a_file()) {
    kinds_[2] = StreamKind::kWithOutput;
  }
  // A command can use /dev/tty in the direction that is redirected, as a pager does.
  if ((keyboard_ < 0) != (screen_ < 0)) {
    controlling_.reset(::open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (keyboard_ < 0) keyboard_ = controlling_.get();
    if (screen_ < 0) screen_ = controlling_ ? controlling_.get() : keyboard_;
  }
}

LoginStreams Terminal::streams() const {
  LoginStreams streams{.kinds = kinds_};
  if (screen_ < 0) return streams;
  streams.foreground = keyboard_ < 0 || (is_interactive() && in_foreground());
  streams.size = size();
  ::tcgetattr(screen_, &streams.modes);
  if (!is_interactive() || !in_foreground()) {
    // The current modes may be those of a shell's line editor or a pager, so add the defaults.
    streams.modes.c_iflag |= TTYDEF_IFLAG & ~ISTRIP;
    streams.modes.c_oflag |= OPOST | ONLCR;
    streams.modes.c_lflag |= TTYDEF_LFLAG;
  }
  return streams;
}

winsize Terminal::size() const {
  winsize size{};
  ::ioctl(screen_, TIOCGWINSZ, &size);
  return size;
}

bool Terminal::is_interactive() const {
  return kinds_[0] == StreamKind::kTerminal && kinds_[1] == StreamKind::kTerminal;
}

bool Terminal::in_foreground() const {
  // A terminal that is not the controlling one has no background.
  const pid_t group = ::tcgetpgrp(keyboard_);
  return group < 0 || group == ::getpgrp();
}

bool Terminal::adds_carriage_returns() const {
  termios modes{};
  return ::tcgetattr(screen_, &modes) == 0 && (modes.c_oflag & OPOST) != 0 &&
         (modes.c_oflag & ONLCR) != 0;
}

void Terminal::make_raw() {
  termios modes{};
  if (saved_modes_ || ::tcgetattr(keyboard_, &modes) < 0) return;
  termios raw = modes;
  ::cfmakeraw(&raw);
  raw.c_cflag = modes.c_cflag;
  // The rest of a pipeline writes to the terminal too, and expects its lines to start at the left.
  if (!is_interactive()) raw.c_oflag = modes.c_oflag;
  if (TEMP_FAILURE_RETRY(::tcsetattr(keyboard_, TCSANOW, &raw)) == 0) saved_modes_ = modes;
}

void Terminal::restore_modes() {
  if (!saved_modes_) return;
  // After a SIGSTOP and `bg`, the shell has the terminal and has set its own modes.
  if (in_foreground()) TEMP_FAILURE_RETRY(::tcsetattr(keyboard_, TCSANOW, &*saved_modes_));
  saved_modes_.reset();
}

}  // namespace agentuser::cli::terminal
