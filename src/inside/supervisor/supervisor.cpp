#include "inside/supervisor/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/protocol/login_request.h"

namespace agentuser::inside::supervisor {
namespace {

struct CommandStreams {
  /// The command's stdin, stdout and stderr.
  std::array<Fd, 3> near;
  /// What the caller gets, in the order of MessageKind::kStarted.
  std::vector<Fd> far;
  /// The controlling terminal, if there is one.
  Fd terminal;
};

/// Made by the agent's uid, so that the command can open /dev/stdout and the like again.
CommandStreams open_streams(const LoginStreams& wanted) {
  CommandStreams streams;
  Fd master;
  if (wanted.has_terminal()) {
    master = open_file("/dev/ptmx", O_RDWR | O_NOCTTY);
    check(::unlockpt(master.get()), "unlock a terminal");
    streams.terminal.reset(check(::ioctl(master.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC),
                                 "open a terminal"));
    // A terminal that refuses some of a serial line's modes is still usable.
    ::tcsetattr(streams.terminal.get(), TCSANOW, &wanted.modes);
    check(::ioctl(master.get(), TIOCSWINSZ, &wanted.size), "size a terminal");
    check(::ioctl(streams.terminal.get(), TIOCSCTTY, 0), "take a terminal");
  }
  for (std::size_t i = 0; i < streams.near.size(); ++i) {
    if (wanted.kinds.at(i) == StreamKind::kPipe) {
      Pipe pipe = make_pipe();
      streams.near.at(i) = std::move(i == 0 ? pipe.read : pipe.write);
      streams.far.push_back(std::move(i == 0 ? pipe.write : pipe.read));
    } else {
      const bool on_terminal = wanted.kinds.at(i) == StreamKind::kTerminal;
      streams.near.at(i) = duplicate((on_terminal ? streams.terminal : streams.near[1]).get());
    }
  }
  if (master) streams.far.push_back(std::move(master));
  return streams;
}

/// Blocks the signals that a terminal can raise, since the agent can make it raise them.
Fd take_supervisor_signals() {
  sigset_t signals{};
  ::sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU}) {
    ::sigaddset(&signals, number);
  }
  check(::sigprocmask(SIG_BLOCK, &signals, nullptr), "block signals");
  return Fd(check(::signalfd(-1, &signals, SFD_CLOEXEC), "watch signals"));
}

[[noreturn]] void become_command(const LoginRequest& request, const CommandStreams& streams,
                                 const std::string& shell) noexcept {
  std::vector<std::string> arguments{shell, "--exec", request.directory};
  arguments.insert(arguments.end(), request.command.begin(), request.command.end());
  ::setpgid(0, 0);
  if (streams.terminal && request.streams.foreground) {
    ::tcsetpgrp(streams.terminal.get(), ::getpid());
  }
  int target = 0;
  for (const Fd& stream : streams.near) {
    if (::dup2(stream.get(), target++) < 0) ::_exit(125);
  }
  // The caller's socket and PAM's descriptors stay with the supervisor.
  ::closefrom(target);
  ::umask(022);
  for (int number = 1; number < NSIG; ++number) (void)std::signal(number, SIG_DFL);
  sigset_t none{};
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(shell.c_str(), c_strings(arguments).data(), c_strings(request.environment).data());
  std::perror("agentuser: cannot start the command");
  ::_exit(126);
}

/// The command is a job of this process, as it would be of a shell: a process group whose parent
/// is in the same session. The kernel would not let Ctrl-Z stop it otherwise.
class Supervisor {
 public:
  Supervisor(int socket, pid_t command, Fd terminal)
      : socket_(socket), command_(command), terminal_(std::move(terminal)) {}

  void run(int signals) {
    for (;;) {
      std::array<pollfd, 2> sources{{{socket_, POLLIN, 0}, {signals, POLLIN, 0}}};
      check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), -1)), "wait for the command");
      if (sources[0].revents != 0) obey_caller();
      if (sources[1].revents == 0) continue;
      signalfd_siginfo signal{};
      check(::read(signals, &signal, sizeof signal), "read a signal");
      if (signal.ssi_signo == SIGHUP) hang_up();
      if (signal.ssi_signo == SIGCHLD && report_command()) return;
    }
  }

 private:
  void obey_caller() {
    const auto message = receive_message(socket_);
    if (!message) {
      socket_ = -1;
      hang_up();
    } else if (message->kind == MessageKind::kSignal) {
      ::killpg(command_, message->number());
    } else if (message->kind == MessageKind::kResume) {
      give_terminal_to(message->number() == 1 ? command_ : ::getpid());
      ::killpg(command_, SIGCONT);
    }
  }

  /// True if the command has ended.
  bool report_command() {
    int status = 0;
    if (::waitpid(command_, &status, WNOHANG | WUNTRACED) != command_) return false;
    if (WIFSTOPPED(status)) {
      tell_caller(MessageKind::kStopped, WSTOPSIG(status));
      return false;
    }
    // When this process exits the kernel hangs up the foreground group, which may still hold what
    // the command left running in the background.
    give_terminal_to(::getpid());
    tell_caller(MessageKind::kExited, status);
    return true;
  }

  void hang_up() {
    if (std::exchange(hung_up_, true)) return;
    ::killpg(command_, SIGHUP);
    ::killpg(command_, SIGCONT);
  }

  void give_terminal_to(pid_t group) const {
    if (terminal_) ::tcsetpgrp(terminal_.get(), group);
  }

  void tell_caller(MessageKind kind, int number) const {
    if (socket_ >= 0) send_message(socket_, kind, std::to_string(number));
  }

  int socket_;
  pid_t command_;
  Fd terminal_;
  bool hung_up_ = false;
};

}  // namespace

void serve_login(int socket, const std::string& shell) {
  const auto request = receive_login_request(socket);
  if (!request) return;
  check(::setsid(), "start a session");
  const Fd signals = take_supervisor_signals();
  CommandStreams streams = open_streams(request->streams);

  const pid_t command = ::fork();
  if (command < 0 && errno == EAGAIN) {
    throw Error("cannot start the command: the agent has as many tasks as its limit allows",
                "end them with `agentuser stop`, or raise the limit with `agentuser modify`");
  }
  if (check(command, "start the command") == 0) become_command(*request, streams, shell);
  // Both sides do this, so that the group exists whichever runs first.
  ::setpgid(command, command);

  std::vector<int> far;
  far.reserve(streams.far.size());
  for (const Fd& end : streams.far) far.push_back(end.get());
  send_message(socket, MessageKind::kStarted, {}, far);
  // An end that stayed open here would hide end-of-file, or a closed reader, from the other side.
  streams.far.clear();
  streams.near = {};
  Supervisor(socket, command, std::move(streams.terminal)).run(signals.get());
}

}  // namespace agentuser::inside::supervisor
