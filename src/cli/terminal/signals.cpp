#include "cli/terminal/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "lib/base/error.h"

namespace agentuser::cli::terminal {

CaughtSignals::CaughtSignals() : saved_pipe_handler_(std::signal(SIGPIPE, SIG_IGN)) {
  sigset_t signals{};
  ::sigemptyset(&signals);
  for (const int number :
       {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT, SIGWINCH}) {
    // What nohup or a script has ignored stays ignored.
    struct sigaction action {};
    ::sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) ::sigaddset(&signals, number);
  }
  fd_.reset(check(::signalfd(-1, &signals, SFD_CLOEXEC), "watch signals"));
  ::sigprocmask(SIG_BLOCK, &signals, &saved_mask_);
}

CaughtSignals::~CaughtSignals() {
  (void)std::signal(SIGPIPE, saved_pipe_handler_);
  ::sigprocmask(SIG_SETMASK, &saved_mask_, nullptr);
}

int CaughtSignals::next() const {
  signalfd_siginfo signal{};
  check(TEMP_FAILURE_RETRY(::read(fd_.get(), &signal, sizeof signal)), "read a signal");
  return static_cast<int>(signal.ssi_signo);
}

void stop_until_continued(int signal, bool whole_job) {
  sigset_t only{};
  sigset_t saved{};
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::kill(whole_job ? 0 : ::getpid(), signal);
  ::sigprocmask(SIG_UNBLOCK, &only, &saved);
  ::sigprocmask(SIG_SETMASK, &saved, nullptr);
}

}  // namespace agentuser::cli::terminal
