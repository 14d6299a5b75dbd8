#include "support/terminal.h"

#include <unistd.h>

#include <utility>

#include "support/eventually.h"

namespace agentuser::lab {

Terminal::Terminal(User user, const Arguments& arguments, const Options& options)
    : user_(std::move(user)), command_(quote(arguments)) {
  static int count = 0;
  socket_ = "/tmp/lab-terminal-" + std::to_string(::getpid()) + '-' + std::to_string(++count);
  const auto line = "exec env -u TMUX -u TMUX_PANE " + command_;
  tmux({"-f", "/lab/guest/etc/tmux.conf", "new-session", "-d", "-x", "120", "-y", "40", "sh", "-c",
        line},
       options)
      .check();
}

Terminal::~Terminal() {
  tmux({"kill-server"}, {.cwd = "/"});
  ::unlink(socket_.c_str());
}

Result Terminal::tmux(const Arguments& arguments, const Options& options) const {
  return user_.run(concat({"tmux", "-S", socket_}, arguments), options);
}

void Terminal::type(const std::string& text) const {
  // Through a buffer, because tmux gives an argument that ends in ";" a meaning.
  if (!text.empty()) tmux({"load-buffer", "-", ";", "paste-buffer", "-d"}, {.input = text}).check();
}

void Terminal::enter(const std::string& line) const {
  type(line);
  press("Enter");
}

void Terminal::press(const std::string& key) const { tmux({"send-keys", key}).check(); }

void Terminal::resize(int columns, int rows) const {
  tmux({"resize-window", "-x", std::to_string(columns), "-y", std::to_string(rows)}).check();
}

std::string Terminal::screen() const {
  return tmux({"capture-pane", "-p", "-J", "-S", "-"}).text();
}

testing::AssertionResult Terminal::shows(const std::string& text,
                                         std::chrono::seconds limit) const {
  if (eventually([&] { return screen(); }, testing::HasSubstr(text), limit))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the terminal never showed \"" << text << "\":\n"
                                     << screen();
}

std::string Terminal::device() const {
  return tmux({"display-message", "-p", "#{pane_tty}"}).text();
}

Result Terminal::wait() const {
  Result result;
  result.command = command_;
  const auto ended = [&] {
    // tmux 3.3 can miss a SIGCHLD, and reaps at the next. It may miss this one too, so nothing
    // waits for it.
    tmux({"run-shell", "-b", "true"});
    const auto status = tmux({"display-message", "-p", "#{pane_dead_status}"}).text();
    const auto signal = tmux({"display-message", "-p", "#{pane_dead_signal}"}).text();
    if (!status.empty()) result.status = std::stoi(status);
    if (!signal.empty()) result.status = 128 + std::stoi(signal);
    return result.status >= 0;
  };
  result.timed_out = !eventually(ended, kCommandDeadline);
  result.out = screen();
  return result;
}

}  // namespace agentuser::lab
