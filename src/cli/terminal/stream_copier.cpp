#include "cli/terminal/stream_copier.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace agentuser::cli::terminal {
namespace {

constexpr std::size_t kCopyBufferSize = 64U << 10U;
/// A terminal does not say how much it holds, but it is well under this.
constexpr std::size_t kTerminalBacklog = 256U << 10U;

}  // namespace

StreamCopier::StreamCopier(Fd source, Fd sink)
    : source_(std::move(source)), sink_(std::move(sink)) {
  const bool never_blocks =
      (::fcntl(sink_.get(), F_GETFL) & O_NONBLOCK) != 0 || S_ISREG(stat_of(sink_.get()).st_mode);
  largest_write_ = never_blocks ? kCopyBufferSize : PIPE_BUF;
}

pollfd StreamCopier::source_events(bool reading) const {
  return {reading && !has_pending() ? source_.get() : -1, POLLIN, 0};
}

pollfd StreamCopier::sink_events() const {
  // Even with nothing to write, poll() reports that the reader has gone.
  return {sink_.get(), static_cast<short>(has_pending() ? POLLOUT : 0), 0};
}

void StreamCopier::advance(const pollfd& source, const pollfd& sink) {
  if ((sink.revents & (POLLERR | POLLHUP | POLLNVAL)) != 0) {
    close();
  } else if ((sink.revents & POLLOUT) != 0) {
    write_sink();
  }
  if (is_open() && !has_pending() && (source.revents != 0 || bytes_left_to_read_)) read_source();
}

void StreamCopier::finish() {
  if (!is_open()) return;
  int held = 0;
  const bool is_pipe =
      S_ISFIFO(stat_of(source_.get()).st_mode) && ::ioctl(source_.get(), FIONREAD, &held) == 0;
  bytes_left_to_read_ = is_pipe ? static_cast<std::size_t>(held) : kTerminalBacklog;
  if (!has_pending()) read_source();
}

void StreamCopier::close() {
  source_.reset();
  sink_.reset();
  pending_.clear();
  written_ = 0;
}

void StreamCopier::read_source() {
  written_ = 0;
  pending_.resize(std::min(kCopyBufferSize, bytes_left_to_read_.value_or(kCopyBufferSize)));
  const ssize_t size = TEMP_FAILURE_RETRY(::read(source_.get(), pending_.data(), pending_.size()));
  if (size < 0 && errno == EAGAIN && !bytes_left_to_read_) {
    pending_.clear();
  } else if (size <= 0) {
    close();
  } else {
    pending_.resize(static_cast<std::size_t>(size));
    if (bytes_left_to_read_) *bytes_left_to_read_ -= pending_.size();
    if (filter_) filter_(pending_);
  }
}

void StreamCopier::write_sink() {
  const std::size_t wanted = std::min(pending_.size() - written_, largest_write_);
  const ssize_t size = TEMP_FAILURE_RETRY(::write(sink_.get(), &pending_[written_], wanted));
  if (size >= 0) {
    written_ += static_cast<std::size_t>(size);
  } else if (errno != EAGAIN) {
    if (errno != EPIPE && errno != ECONNRESET) write_error_ = errno;
    close();
  }
}

}  // namespace agentuser::cli::terminal
