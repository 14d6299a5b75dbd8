#pragma once

#include <csignal>

#include "lib/base/fd.h"

namespace agentuser::cli::terminal {

/// While it lives, the signals that end, stop, continue or resize a job arrive on a descriptor, and
/// SIGPIPE is ignored.
class CaughtSignals {
 public:
  CaughtSignals();
  CaughtSignals(const CaughtSignals&) = delete;
  CaughtSignals& operator=(const CaughtSignals&) = delete;
  ~CaughtSignals();

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] int next() const;

 private:
  Fd fd_;
  sigset_t saved_mask_{};
  sighandler_t saved_pipe_handler_ = nullptr;
};

/// Stops this process, or with `whole_job` its group too, and returns when it is continued.
void stop_until_continued(int signal, bool whole_job);

}  // namespace agentuser::cli::terminal
