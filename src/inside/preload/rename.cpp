// Programs save a file by renaming a new one over it, which the kernel refuses when the old one is
// a mount. The agent's private copies are such mounts, so the new contents are written into the
// copy. A read-only cover cannot be opened for that, and stays refused.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "inside/preload/keeper_client.h"
#include "inside/preload/next.h"

namespace agentuser::inside::preload {
namespace {

bool copy_in_place(int source, int target) {
  constexpr off_t kLargestFile = 16 << 20;
  struct stat from {};
  struct stat to {};
  if (::fstat(source, &from) < 0 || ::fstat(target, &to) < 0 || !S_ISREG(from.st_mode) ||
      !S_ISREG(to.st_mode) || std::max(from.st_size, to.st_size) > kLargestFile) {
    return false;
  }
  // It is one write, padded so that a reader never sees the end of the old text after the new.
  const ssize_t size = std::max({from.st_size, to.st_size, off_t{1}});
  const auto bytes = static_cast<std::size_t>(size);
  void* text = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (text == MAP_FAILED) return false;
  std::memset(text, '\n', bytes);
  const bool is_copied = ::read(source, text, bytes) == from.st_size &&
                         ::write(target, text, bytes) == size &&
                         ::ftruncate(target, from.st_size) == 0;
  ::munmap(text, bytes);
  return is_copied;
}

int after_busy(int result, int from_directory, const char* from, int to_directory, const char* to) {
  if (result == 0 || errno != EBUSY) return result;
  constexpr int kAlways = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  const int source = ::openat(from_directory, from, O_RDONLY | kAlways);
  const int target = ::openat(to_directory, to, O_WRONLY | kAlways);
  // The source may be the mount, and then it cannot be removed.
  struct statx status {};
  const bool is_moved = ::statx(source, "", AT_EMPTY_PATH, 0, &status) == 0 &&
                        (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) == 0 &&
                        copy_in_place(source, target) && ::unlinkat(from_directory, from, 0) == 0;
  PathBuffer buffer;  // NOLINT(*-member-init): filled by the kernel
  // The keeper passes branch tracking on to the owner.
  if (is_moved) ask_keeper({.action = FileAction::kCatchUp}, path_of_descriptor(target, buffer));
  ::close(source);
  ::close(target);
  errno = EBUSY;
  return is_moved ? 0 : -1;
}

}  // namespace
}  // namespace agentuser::inside::preload

using agentuser::inside::preload::after_busy;

AGENTUSER_EXPORT int rename(const char* from, const char* to) noexcept {
  return after_busy(AGENTUSER_NEXT(rename)(from, to), AT_FDCWD, from, AT_FDCWD, to);
}

AGENTUSER_EXPORT int renameat(int from_directory, const char* from, int to_directory,
                              const char* to) noexcept {
  return after_busy(AGENTUSER_NEXT(renameat)(from_directory, from, to_directory, to),
                    from_directory, from, to_directory, to);
}

AGENTUSER_EXPORT int renameat2(int from_directory, const char* from, int to_directory,
                               const char* to, unsigned flags) noexcept {
  const int result = AGENTUSER_NEXT(renameat2)(from_directory, from, to_directory, to, flags);
  return flags == 0 ? after_busy(result, from_directory, from, to_directory, to) : result;
}
