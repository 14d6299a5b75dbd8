#include "cli/terminal/login_relay.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>

#include "cli/terminal/signals.h"
#include "cli/terminal/stream_copier.h"
#include "cli/terminal/terminal.h"
#include "lib/base/text.h"
#include "lib/protocol/error_reply.h"

namespace agentuser::cli::terminal {
namespace {

void drop_carriage_returns(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i];
  }
  text.resize(kept);
}

/// A program may have asked the terminal to send keys in kitty's form, which adds 64 for Caps Lock
/// and 128 for Num Lock and names the key of another alphabet first, or in xterm's.
bool has_paste_key(std::string_view keys) {
  // Keys come a few at a time. More is pasted text, or the terminal's answer to the agent.
  constexpr std::size_t kMostTypedAtOnce = 32;
  return keys.size() <= kMostTypedAtOnce &&
         ((keys.starts_with("\033[") && keys.ends_with("::118;5u")) ||
          std::ranges::any_of(std::array{"\026", "\033[118;5u", "\033[118;5:1u", "\033[118;69u",
                                         "\033[118;133u", "\033[118;197u", "\033[27;5;118~"},
                              [keys](const char* key) { return keys.find(key) != keys.npos; }));
}

[[noreturn]] void throw_session_failure(const std::optional<SessionMessage>& message) {
  if (!message) throw Error("the login was cut off: the agent was stopped or destroyed");
  throw from_error_reply({.message = message->text});
}

/// Calls a hook, once, when the login has lasted longer than a moment.
class Moment {
 public:
  explicit Moment(std::function<void()> on_end) : on_end_(std::move(on_end)) {}

  /// Calls the hook if it is due. Returns a timeout for poll(), after which to call this again.
  int check() {
    if (!on_end_) return -1;
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(end_ - std::chrono::steady_clock::now());
    if (left.count() > 0) return static_cast<int>(left.count());
    std::exchange(on_end_, {})();
    return -1;
  }

 private:
  std::function<void()> on_end_;
  std::chrono::steady_clock::time_point end_ =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
};

/// In a pipeline, or in the background, the command starts in the background of its own terminal
/// and the caller's is left alone. If it then reads keys or sets modes, the kernel stops it, and
/// the relay takes the caller's terminal for it. So `agentuser run -- git log | less` works.
class LoginRelay {
 public:
  LoginRelay(int socket, Terminal& terminal, const LoginStreams& streams, std::vector<Fd> ends)
      : socket_(socket), terminal_(terminal), wants_terminal_(terminal.is_interactive()) {
    auto end = ends.begin();
    const auto next_end = [&] {
      if (end == ends.end()) throw Error("agentuser-session sent too few descriptors");
      check(::fcntl(end->get(), F_SETFL, O_NONBLOCK), "set up a stream");
      return std::move(*end++);
    };
    if (streams.kinds[0] == StreamKind::kPipe) copiers_[kInput] = {duplicate(0), next_end()};
    if (streams.kinds[1] == StreamKind::kPipe) copiers_[kOutput] = {next_end(), duplicate(1)};
    if (streams.kinds[2] == StreamKind::kPipe) copiers_[kErrors] = {next_end(), duplicate(2)};
    if (streams.has_terminal()) connect_terminal(next_end(), streams.foreground);
  }

  int run(const std::function<void()>& on_paste, Moment& moment) {
    copiers_[kKeys].set_filter([&on_paste](const std::string& keys) {
      if (on_paste && has_paste_key(keys)) on_paste();
    });
    while (!status_ || std::ranges::any_of(copiers_, &StreamCopier::is_open)) step(moment.check());
    for (const Direction direction : {kOutput, kErrors}) {
      if (const int error = copiers_.at(direction).write_error(); error != 0) {
        throw SystemError("cannot write the command's output", error);
      }
    }
    return *status_;
  }

 private:
  enum Direction : std::size_t { kInput, kOutput, kErrors, kKeys, kScreen, kDirections };

  void connect_terminal(Fd master, bool foreground) {
    master_ = std::move(master);
    copiers_[kScreen] = {duplicate(master_.get()), duplicate(terminal_.screen())};
    copiers_[kScreen].set_filter([this](std::string& text) {
      if (terminal_.adds_carriage_returns()) drop_carriage_returns(text);
    });
    if (terminal_.keyboard() >= 0) {
      copiers_[kKeys] = {duplicate(terminal_.keyboard()), duplicate(master_.get())};
    }
    if (foreground) terminal_.make_raw();
    copy_size();
  }

  void step(int timeout) {
    std::array<pollfd, 2 * kDirections + 2> events{};
    for (std::size_t i = 0; i < kDirections; ++i) {
      events.at(2 * i) = copiers_.at(i).source_events(i != kKeys || terminal_.is_raw());
      events.at(2 * i + 1) = copiers_.at(i).sink_events();
    }
    const pollfd& signals = events[2 * kDirections] = {signals_.fd(), POLLIN, 0};
    const pollfd& session = events.back() = {status_ ? -1 : socket_, POLLIN, 0};
    check(TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), timeout)),
          "wait for the command");

    // A signal may mean that this process was stopped, after which the other events are stale.
    if (signals.revents != 0) return pass_signal(signals_.next());
    for (std::size_t i = 0; i < kDirections; ++i) {
      copiers_.at(i).advance(events.at(2 * i), events.at(2 * i + 1));
    }
    if (master_ && !copiers_[kScreen].is_open()) {
      // The caller's terminal has gone. Closing the master hangs up the command's.
      copiers_[kKeys].close();
      master_.reset();
    }
    if (session.revents != 0) handle_session_message();
  }

  void handle_session_message() {
    const auto message = receive_message(socket_);
    if (message && message->kind == MessageKind::kStopped) return follow_stop(message->number());
    if (!message || message->kind != MessageKind::kExited) throw_session_failure(message);
    status_ = message->number();
    copiers_[kInput].close();
    copiers_[kKeys].close();
    for (StreamCopier& copier : copiers_) copier.finish();
  }

  void pass_signal(int signal) {
    if (signal == SIGWINCH) {
      copy_size();
    } else if (signal == SIGCONT) {
      resume();
    } else if (!status_) {
      stop_requested_ = stop_requested_ || signal == SIGTSTP;
      send_message(socket_, MessageKind::kSignal, std::to_string(signal));
    } else if (signal == SIGTSTP) {
      suspend(signal, false);
    } else {
      // The command has exited, and this process only waits for a slow reader of its output. So the
      // signal ends this process.
      status_ = W_EXITCODE(0, signal);
      for (StreamCopier& copier : copiers_) copier.close();
    }
  }

  void follow_stop(int signal) {
    const bool needs_terminal = signal == SIGTTIN || signal == SIGTTOU;
    const bool requested = std::exchange(stop_requested_, false);
    wants_terminal_ = wants_terminal_ || needs_terminal;
    if (needs_terminal && terminal_.in_foreground()) return resume();
    // Without a terminal, no shell would continue this process. Ignore a stop that the caller did
    // not request, or the agent could hang the caller.
    if (!master_ && !requested) return;
    flush_screen();
    // In raw mode Ctrl-Z reached only the command, so the rest of the caller's job must be stopped
    // too.
    suspend(needs_terminal ? signal : SIGTSTP, terminal_.is_raw() && !requested);
    sigset_t pending{};
    ::sigpending(&pending);
    if (::sigismember(&pending, SIGCONT) == 1) return;
    // The kernel discarded the stop, since no shell is left to continue this process.
    if (needs_terminal) return copiers_[kScreen].close();
    resume();
  }

  void suspend(int signal, bool whole_job) {
    terminal_.restore_modes();
    stop_until_continued(signal, whole_job);
  }

  void resume() {
    if (status_) return;
    terminal_.restore_modes();
    if (master_ && wants_terminal_ && terminal_.in_foreground()) terminal_.make_raw();
    copy_size();
    const bool foreground = terminal_.is_raw() || terminal_.keyboard() < 0;
    send_message(socket_, MessageKind::kResume, foreground ? "1" : "0");
  }

  /// A program restores the screen before it stops, and that must show before the shell's prompt.
  void flush_screen() {
    constexpr int kMostRounds = 256;
    StreamCopier& screen = copiers_[kScreen];
    for (int round = 0; round < kMostRounds && screen.is_open(); ++round) {
      std::array<pollfd, 2> events{screen.source_events(), screen.sink_events()};
      if (::poll(events.data(), events.size(), events[1].events == 0 ? 0 : 1000) <= 0) return;
      screen.advance(events[0], events[1]);
    }
  }

  void copy_size() const {
    if (!master_) return;
    const winsize size = terminal_.size();
    ::ioctl(master_.get(), TIOCSWINSZ, &size);
  }

  int socket_;
  Terminal& terminal_;
  CaughtSignals signals_;
  std::array<StreamCopier, kDirections> copiers_;
  Fd master_;
  bool wants_terminal_;
  bool stop_requested_ = false;
  std::optional<int> status_;
};

std::vector<Fd> wait_for_start(int socket, Moment& moment) {
  for (;;) {
    pollfd session{socket, POLLIN, 0};
    if (check(TEMP_FAILURE_RETRY(::poll(&session, 1, moment.check())), "wait for the login") == 0)
      continue;
    auto message = receive_message(socket);
    if (message && message->kind == MessageKind::kStarted) return std::move(message->descriptors);
    if (!message || message->kind != MessageKind::kNotice) throw_session_failure(message);
    for (const auto& line : split(trim(message->text), '\n')) {
      write_all(STDERR_FILENO, printable(line) + "\n");
    }
  }
}

}  // namespace

int relay_login(int socket, const std::string& directory, const std::vector<std::string>& command,
                const RelayHooks& hooks) {
  Moment moment(hooks.on_lasting);
  Terminal terminal;
  LoginRequest request{.streams = terminal.streams(), .directory = directory, .command = command};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (is_passed_variable(*variable)) request.environment.emplace_back(*variable);
  }
  send_login_request(socket, request);
  LoginRelay relay(socket, terminal, request.streams, wait_for_start(socket, moment));
  return relay.run(hooks.on_paste, moment);
}

std::string capture_login(int socket, const std::vector<std::string>& command, std::size_t limit) {
  send_login_request(socket, {.command = command});
  Moment unwatched(nullptr);
  // The other two pipes close here.
  const Fd output = std::move(wait_for_start(socket, unwatched).at(STDOUT_FILENO));
  return read_all(output.get(), limit, "the command's output");
}

}  // namespace agentuser::cli::terminal
