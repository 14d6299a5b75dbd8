// Reports changes in directories: through fanotify, which also tells who made them, and through
// inotify where a filesystem does not support that.
#pragma once

#include <mutex>
#include <unordered_map>

#include "owner/scan/authorship.h"

namespace agentuser::owner::keeper {

struct TreeEvent {
  std::string path;
  /// Something was made at the path, moved to it, or taken away from it.
  bool replaced = false;
  /// Known only for a write or an arrival.
  scan::Author author = scan::Author::kUnknown;
  /// Who caused the event, whatever its kind.
  scan::Author actor = scan::Author::kUnknown;
  bool written = false;
  /// The file was written, and is still open.
  bool is_open = false;
  bool changes_attributes = false;
};

class Watcher {
 public:
  using Listener = std::function<void(const TreeEvent&)>;

  /// `event_reader` carries the events of `fanotify`.
  Watcher(Fd fanotify, Fd event_reader);

  enum class Watch { kFailed, kWithoutAuthors, kWithAuthors };

  /// Fails if the file can be read but not watched. A write to a watched regular file is reported
  /// under `path`, whichever of its names was used. Any thread may call this one.
  Watch watch(const tree::Inode& file, const std::string& path, bool every_write);
  /// Passes on some of the waiting events, and says whether there were any.
  bool read(const Listener& listener);
  /// Passes on every event that has happened so far.
  void catch_up(const Listener& listener);
  /// Readable when there are events.
  [[nodiscard]] std::array<int, 2> descriptors() const {
    const std::scoped_lock lock(watches_);
    return {reader_.get(), inotify_.get()};
  }

  /// Whether events were lost since the last call.
  bool take_overflow() { return std::exchange(overflowed_, false); }
  /// The event reader ends with the sandbox. From then on nothing says who caused an event.
  [[nodiscard]] bool has_lost_reader() const { return !reader_; }

 private:
  bool read_fanotify(const Listener& listener);
  bool read_inotify(const Listener& listener);

  Fd fanotify_;
  Fd reader_;
  /// Guards the next three.
  mutable std::recursive_mutex watches_;
  Fd inotify_;
  /// The watched paths: fanotify's by a hash of the file handle, and inotify's by watch descriptor.
  std::unordered_map<std::size_t, std::string> marked_;
  std::unordered_map<int, std::string> watched_;
  bool overflowed_ = false;
  unsigned awaited_barriers_ = 0;
};

}  // namespace agentuser::owner::keeper
