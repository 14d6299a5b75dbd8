// One direction of a relay, driven by poll().
#pragma once

#include <poll.h>

#include <functional>

#include "lib/base/fd.h"

namespace agentuser::cli::terminal {

/// Copies from a source to a sink, and closes both when either ends. The caller's own descriptors
/// are shared with other processes and so cannot be made non-blocking: it reads only what is ready
/// and writes only what is sure to fit.
class StreamCopier {
 public:
  StreamCopier() = default;
  StreamCopier(Fd source, Fd sink);

  /// Changes each piece on its way through.
  void set_filter(std::function<void(std::string&)> filter) { filter_ = std::move(filter); }
  /// What to poll for. With `reading` false, only what has been read already is passed on.
  [[nodiscard]] pollfd source_events(bool reading = true) const;
  [[nodiscard]] pollfd sink_events() const;
  void advance(const pollfd& source, const pollfd& sink);

  /// Ends once what the source holds now is passed on, though a writer may still have it open.
  void finish();
  void close();
  [[nodiscard]] bool is_open() const { return static_cast<bool>(sink_); }
  /// The errno of a write that failed for another reason than that nobody is reading, or 0.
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
  /// After `finish`, how much more may be read.
  std::optional<std::size_t> bytes_left_to_read_;
  int write_error_ = 0;
};

}  // namespace agentuser::cli::terminal
