// Copies one direction of a relayed stream, driven by poll().
#pragma once

#include <poll.h>

#include <functional>

#include "lib/base/fd.h"

namespace agentuser::cli::terminal {

/// Copies from a source to a sink, and closes both when either ends. The caller's own descriptors
/// are shared with other processes and so cannot be made non-blocking. The copier therefore reads
/// only what is ready, and writes only what is sure to fit.
class StreamCopier {
 public:
  StreamCopier() = default;
  StreamCopier(Fd source, Fd sink);

  /// The filter may change each piece of data before it is written.
  void set_filter(std::function<void(std::string&)> filter) { filter_ = std::move(filter); }
  /// These return what to poll for. With `reading` false, only data that was read earlier is
  /// written.
  [[nodiscard]] pollfd source_events(bool reading = true) const;
  [[nodiscard]] pollfd sink_events() const;
  void advance(const pollfd& source, const pollfd& sink);

  /// Copies what the source holds now and then closes, even if a writer still has the source open.
  void finish();
  void close();
  [[nodiscard]] bool is_open() const { return static_cast<bool>(sink_); }
  /// Returns the errno of a failed write, or 0. A reader that has gone does not count as a failure.
  [[nodiscard]] int write_error() const { return write_error_; }

 private:
  [[nodiscard]] bool has_pending() const { return written_ < pending_.size(); }
  void read_source();
  void write_sink();

  Fd source_;
  Fd sink_;
  std::size_t largest_write_ = 0;
  std::function<void(std::string&)> filter_;
  std::string pending_;
  std::size_t written_ = 0;
  /// `finish` sets this limit. Until then there is none.
  std::optional<std::size_t> bytes_left_to_read_;
  int write_error_ = 0;
};

}  // namespace agentuser::cli::terminal
