#include "owner/keeper/watcher.h"

#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <cstring>

#include "lib/protocol/keeper_messages.h"
#include "lib/tree/open_tree.h"

namespace agentuser::owner::keeper {
namespace {

// The two interfaces give these events the same bits.
constexpr std::uint32_t kArrivals = IN_CREATE | IN_MOVED_TO;
constexpr std::uint32_t kDepartures = IN_DELETE | IN_MOVED_FROM;
constexpr std::uint32_t kWrites = IN_CLOSE_WRITE | IN_MODIFY;
constexpr std::uint32_t kUsualEvents =
    kArrivals | kDepartures | IN_ATTRIB | IN_CLOSE_WRITE | IN_DELETE_SELF;
static_assert(kUsualEvents == (FAN_CREATE | FAN_MOVED_TO | FAN_DELETE | FAN_MOVED_FROM |
                               FAN_ATTRIB | FAN_CLOSE_WRITE | FAN_DELETE_SELF) &&
              IN_MODIFY == FAN_MODIFY);

std::size_t key_of_handle(std::string_view handle) { return std::hash<std::string_view>{}(handle); }

TreeEvent tree_event(const std::string& directory, std::string_view name, std::uint64_t mask,
                     scan::Author author, scan::Author actor) {
  return {.path = name.empty() || name == "." ? directory : join_path(directory, name),
          .replaced = (mask & (kArrivals | kDepartures)) != 0,
          .author = (mask & (kArrivals | kWrites)) != 0 ? author : scan::Author::kUnknown,
          .actor = actor,
          .written = (mask & kWrites) != 0,
          .is_open = (mask & (kWrites | kArrivals | kDepartures)) == IN_MODIFY,
          .changes_attributes = (mask & IN_ATTRIB) != 0};
}

/// Events are packed without regard to alignment.
template <typename Record>
Record record_at(const char* bytes) {
  Record record;
  std::memcpy(&record, bytes, sizeof record);
  return record;
}

}  // namespace

Watcher::Watcher(Fd fanotify, Fd event_reader)
    : fanotify_(std::move(fanotify)), reader_(std::move(event_reader)) {}

Watcher::Watch Watcher::watch(const tree::Inode& file, const std::string& path, bool every_write) {
  const bool directory = file.is_directory();
  const std::uint32_t events =
      directory ? kUsualEvents | (every_write ? IN_MODIFY : 0) : kWrites | IN_DELETE_SELF;
  const std::string handle = tree::handle_of(file.fd());
  // The lock is taken before the mark is set, so that no event comes for an unknown handle.
  const std::scoped_lock lock(watches_);
  if (!handle.empty()) {
    const bool marked =
        (directory ? ::fanotify_mark(fanotify_.get(), FAN_MARK_ADD | FAN_MARK_ONLYDIR,
                                     events | FAN_ONDIR | FAN_EVENT_ON_CHILD, file.fd(), ".")
                   : ::fanotify_mark(fanotify_.get(), FAN_MARK_ADD, events, AT_FDCWD,
                                     file.path().c_str())) == 0;
    // An unreadable directory cannot be marked, but its parent's mark reports the chmod that makes
    // it readable, under this handle.
    if (marked || errno == EACCES) {
      marked_[key_of_handle(handle)] = path;
      return Watch::kWithAuthors;
    }
  }
  if (!inotify_) inotify_ = Fd(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  const int watch =
      ::inotify_add_watch(inotify_.get(), file.path().c_str(),
                          events | IN_MASK_ADD | (directory ? IN_ONLYDIR | IN_EXCL_UNLINK : 0));
  if (watch < 0 && errno != EACCES && errno != ENOENT) return Watch::kFailed;
  if (watch >= 0) watched_[watch] = path;
  return Watch::kWithoutAuthors;
}

bool Watcher::read(const Listener& listener) {
  const bool marked = read_fanotify(listener);
  return read_inotify(listener) || marked;
}

void Watcher::catch_up(const Listener& listener) {
  if (reader_ && ::send(reader_.get(), kEventBarrier.data(), 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1)
    ++awaited_barriers_;
  while (awaited_barriers_ > 0 && reader_ && wait_readable(reader_.get(), std::chrono::seconds(1)))
    read_fanotify(listener);
  // The loop is bounded, because writes can come faster than they are read.
  for (int reads = 0; reads < 64 && read_inotify(listener); ++reads) {
  }
}

bool Watcher::read_fanotify(const Listener& listener) {
  std::array<char, kEventBufferSize> buffer;  // NOLINT(*-member-init): filled by the kernel
  ssize_t size = reader_ ? ::recv(reader_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT) : 0;
  if (size == 0 || (size < 0 && errno == ECONNRESET)) {
    reader_.reset();
    size = ::read(fanotify_.get(), buffer.data(), buffer.size());
  }
  if (size == static_cast<ssize_t>(kEventBarrier.size())) {
    --awaited_barriers_;
    return true;
  }
  const std::scoped_lock lock(watches_);
  for (ssize_t at = 0; at < size;) {
    const char* bytes = buffer.data() + at;
    const auto event = record_at<fanotify_event_metadata>(bytes);
    at += event.event_len;
    if ((event.mask & FAN_Q_OVERFLOW) != 0) overflowed_ = true;
    // The event reader is in the sandbox's pid namespace, where an event from outside has pid 0.
    // Once it has gone, every event has a pid, so the remaining ones count as the agent's.
    const scan::Author author = event.pid == 0 ? scan::Author::kOwner : scan::Author::kAgent;
    // One record names the directory and the entry, and another the file itself.
    for (const char* info = bytes + event.metadata_len; info < bytes + event.event_len;) {
      const auto header = record_at<fanotify_event_info_header>(info);
      const char* handle = std::exchange(info, info + header.len) + sizeof(fanotify_event_info_fid);
      const auto length = record_at<unsigned>(handle);
      const auto marked =
          marked_.find(key_of_handle({handle + sizeof length, sizeof(int) + length}));
      if (marked == marked_.end()) continue;
      const bool named = header.info_type == FAN_EVENT_INFO_TYPE_DFID_NAME;
      const std::string_view name = named ? handle + sizeof(file_handle) + length : ".";
      // Only a write changes a file under its other names too.
      const std::uint64_t mask = named ? event.mask : event.mask & kWrites;
      const TreeEvent change =
          tree_event(marked->second, name, mask, author, reader_ ? author : scan::Author::kUnknown);
      if ((event.mask & FAN_DELETE_SELF) != 0 && name == ".") marked_.erase(marked);
      if (mask != 0) listener(change);
    }
  }
  return size > 0;
}

bool Watcher::read_inotify(const Listener& listener) {
  std::array<char, kEventBufferSize> buffer;  // NOLINT(*-member-init): filled by the kernel
  const std::scoped_lock lock(watches_);
  const ssize_t size = inotify_ ? ::read(inotify_.get(), buffer.data(), buffer.size()) : 0;
  for (ssize_t at = 0; at < size;) {
    const char* bytes = buffer.data() + at;
    const auto event = record_at<inotify_event>(bytes);
    at += static_cast<ssize_t>(sizeof event + event.len);
    if ((event.mask & IN_Q_OVERFLOW) != 0) overflowed_ = true;
    const auto directory = watched_.find(event.wd);
    if (directory == watched_.end()) continue;
    if ((event.mask & IN_IGNORED) != 0) {
      watched_.erase(directory);
      continue;
    }
    listener(tree_event(directory->second, event.len > 0 ? bytes + sizeof event : "", event.mask,
                        scan::Author::kUnknown, scan::Author::kUnknown));
  }
  return size > 0;
}

}  // namespace agentuser::owner::keeper
