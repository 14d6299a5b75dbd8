#include "inside/preload/undo_log.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

#include <cerrno>
#include <cstdlib>

#include "inside/preload/keeper_client.h"
#include "inside/preload/whole_files.h"

namespace agentuser::inside::preload {
namespace {

/// Whether git is left with enough descriptors of its own if this one stays open.
bool can_spare(int file) {
  constexpr rlim_t kLeftForGit = 256;
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  if (static_cast<rlim_t>(file) + kLeftForGit < limit.rlim_cur) return true;
  limit.rlim_cur = limit.rlim_max;
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(file) + kLeftForGit < limit.rlim_max;
}

/// A symlink that git has put in a directory's place leads to files that are not in the log.
bool has_real_parent(const std::string& path) {
  PathBuffer real{};
  return ::realpath(parent_of(path).c_str(), real.data()) != nullptr &&
         real.data() == parent_of(path);
}

}  // namespace

bool write_covered_file(const std::string& path, mode_t mode, const std::string& contents) {
  const int copy = ::open(path.c_str(), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
  if (copy < 0)
    return ask_keeper({.action = FileAction::kWriteForGit, .mode = mode & 0777}, path, contents) ==
           0;
  const bool is_written = write_from_start(copy, contents);
  return ::close(copy) == 0 && is_written;
}

void UndoLog::note(const std::string& path) {
  const auto [entry, is_new] = originals_.try_emplace(path);
  Original& original = entry->second;
  if (!is_new || ::lstat(path.c_str(), &original.status) < 0) return;
  if (S_ISLNK(original.status.st_mode)) {
    PathBuffer target{};
    if (::readlink(path.c_str(), target.data(), target.size() - 1) > 0)
      original.contents = target.data();
  }
  if (!S_ISREG(original.status.st_mode)) return;
  original.file = ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
  // A covered file is written in place, so its descriptor would show the new contents.
  struct statx status {};
  ::statx(original.file, "", AT_EMPTY_PATH, 0, &status);
  const bool is_covered = (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
                          (::access(path.c_str(), W_OK) < 0 && errno == EROFS);
  if (original.file < 0 || (!is_covered && can_spare(original.file))) return;
  original.contents = contents_of(original.file);
  ::close(original.file);
  original.file = -1;
}

void UndoLog::undo() {
  // What git made goes first, from the bottom up, since it may stand where something of another
  // type was.
  for (auto entry = originals_.rbegin(); entry != originals_.rend(); ++entry) {
    const char* path = entry->first.c_str();
    struct stat now {};
    if (!has_real_parent(path) || ::lstat(path, &now) < 0 ||
        (now.st_mode & S_IFMT) == (entry->second.status.st_mode & S_IFMT))
      continue;
    if ((S_ISDIR(now.st_mode) ? ::rmdir(path) : ::unlink(path)) < 0 && is_read_only(errno))
      ask_keeper({.action = FileAction::kRemoveForGit}, path);
  }
  for (const auto& [path, original] : originals_) restore(path, original);
  clear();
}

void UndoLog::restore(const std::string& path, const Original& original) {
  const struct stat& was = original.status;
  struct stat now {};
  const bool is_untouched = ::lstat(path.c_str(), &now) == 0 && now.st_ino == was.st_ino &&
                            now.st_mtim.tv_sec == was.st_mtim.tv_sec &&
                            now.st_mtim.tv_nsec == was.st_mtim.tv_nsec;
  if (is_untouched || was.st_mode == 0) return;
  // A directory that git removed is in the log too, and comes before what was in it.
  if (!has_real_parent(path)) return;
  if (S_ISDIR(was.st_mode)) ::mkdir(path.c_str(), was.st_mode & 0777);
  if (!S_ISREG(was.st_mode) && !S_ISLNK(was.st_mode)) return;
  if (::unlink(path.c_str()) < 0 && is_read_only(errno)) {
    write_covered_file(path, was.st_mode, original.contents);
    return;
  }
  if (S_ISLNK(was.st_mode)) {
    if (::symlink(original.contents.c_str(), path.c_str()) < 0) return;
  } else {
    const int file =
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, was.st_mode & 0777);
    write_from_start(file, original.contents);
    for (off_t offset = 0;
         original.file >= 0 && ::sendfile(file, original.file, &offset, 1U << 30U) > 0;) {
    }
    ::close(file);
  }
  const std::array<timespec, 2> times{was.st_atim, was.st_mtim};
  ::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

void UndoLog::clear() {
  for (const auto& entry : originals_) {
    if (entry.second.file >= 0) ::close(entry.second.file);
  }
  originals_.clear();
}

}  // namespace agentuser::inside::preload
