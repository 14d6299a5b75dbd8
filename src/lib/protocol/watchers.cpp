#include "lib/protocol/watchers.h"

#include <fcntl.h>

#include <mutex>

#include "lib/base/files.h"

namespace agentuser::inline protocol {
namespace {

/// Only root writes here: an empty file for each uid, whose time is that of the last look.
constexpr char kWatchedDirectory[] = "/run/agentuser/watched";
constexpr std::chrono::seconds kWatchPeriod{3};

std::string watch_file(uid_t agent) { return join_path(kWatchedDirectory, std::to_string(agent)); }

bool is_fresh(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) < 0) return false;
  const auto touched = std::chrono::seconds(status.st_mtim.tv_sec) +
                       std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  // Either way round, in case the clock was set back.
  return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - touched) <
         kWatchPeriod;
}

}  // namespace

void note_watcher(uid_t agent) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const std::string path = watch_file(agent);
  if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0) return;

  make_directory(kWatchedDirectory, 0711);
  for (const std::string& name : list_directory(kWatchedDirectory)) {
    const std::string other = join_path(kWatchedDirectory, name);
    if (!is_fresh(other)) remove_file(other);
  }
  open_file(path, O_WRONLY | O_CREAT, 0600);
}

bool is_watched(uid_t agent) { return is_fresh(watch_file(agent)); }

}  // namespace agentuser::inline protocol
