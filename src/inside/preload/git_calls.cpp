// agentuser-git.so: the calls by which git changes a checkout or saves a rebase. It is a
// convenience with no privilege. The mounts and the guard hold without it.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "inside/preload/checkout.h"
#include "inside/preload/next.h"
#include "inside/preload/rebase_todo.h"
#include "inside/preload/whole_files.h"
#include "lib/base/locations.h"

/// Tells agentuser-files.so that git need not be started again.
AGENTUSER_EXPORT const bool agentuser_git_is_loaded = true;

/// What programs that were built for a C library before 2.33 call in place of fstat64().
extern "C" int __fxstat64(int version, int file, struct stat64* status);

namespace agentuser::inside::preload {
namespace {

/// It is never destroyed, because git's exit handlers still call in here.
Checkout& checkout() {
  static auto* const instance = new Checkout;
  return *instance;
}

/// The programs that git starts are not git.
__attribute__((constructor)) void leave_environment() {
  checkout();
  const char* value = std::getenv("LD_PRELOAD");
  const std::string ours = std::string(kGitLibrary) + ":";
  if (value == nullptr || !std::string_view(value).starts_with(ours)) return;
  const std::string others = value + ours.size();
  others.empty() ? ::unsetenv("LD_PRELOAD") : ::setenv("LD_PRELOAD", others.c_str(), 1);
}

bool is_read_only(int error) { return error == EBUSY || error == EROFS; }

int open_for_git(const char* path, int flags, mode_t mode) {
  const bool is_new = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
  const bool is_checked_out = is_new && checkout().concerns(path);
  if (is_checked_out && checkout().is_removing(path)) return checkout().open_draft(path, mode);
  if (is_checked_out) checkout().finish_removal();
  const int file = AGENTUSER_NEXT(open64)(path, flags, mode);
  if (file < 0) return is_checked_out && errno == EROFS ? checkout().open_draft(path, mode) : file;
  if (is_checked_out) checkout().note_change(path);
  if (is_new && !checkout().is_under_way() && Checkout::is_index_lock(path)) checkout().begin(path);
  if ((flags & O_ACCMODE) != O_RDONLY || !is_rebase_todo(path)) return file;
  const int restored = memory_file_with(with_commands_restored(contents_of(file)));
  ::close(file);
  return restored;
}

/// git records the status of what it wrote, and would take the draft's for a later change.
template <typename Status>
int status_for_git(int file, const Status& status_of) {
  const auto written = checkout().finish_draft(file, false);
  if (!written) return status_of(file);
  const int real = AGENTUSER_NEXT(open64)(written->c_str(), O_PATH | O_CLOEXEC);
  const int result = status_of(real);
  ::close(real);
  return result;
}

}  // namespace
}  // namespace agentuser::inside::preload

using namespace agentuser::inside::preload;

AGENTUSER_EXPORT int open64(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode =
      (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return open_for_git(path, flags, mode);
}

AGENTUSER_EXPORT int open(const char* path, int flags, ...) __attribute__((alias("open64")));

AGENTUSER_EXPORT int fstat64(int file, struct stat64* status) noexcept {
  return status_for_git(file, [&](int real) { return AGENTUSER_NEXT(fstat64)(real, status); });
}

AGENTUSER_EXPORT int fstat(int file, struct stat* status) noexcept {
  return status_for_git(file, [&](int real) { return AGENTUSER_NEXT(fstat)(real, status); });
}

AGENTUSER_EXPORT int __fxstat64(int /*version*/, int file, struct stat64* status) {
  return ::fstat64(file, status);
}

AGENTUSER_EXPORT int close(int file) {
  checkout().finish_draft(file, true);
  return AGENTUSER_NEXT(close)(file);
}

AGENTUSER_EXPORT int unlink(const char* path) noexcept {
  if (checkout().is_lock(path)) checkout().end();
  if (!checkout().concerns(path)) return AGENTUSER_NEXT(unlink)(path);
  checkout().finish_removal();
  if (AGENTUSER_NEXT(unlink)(path) == 0) {
    checkout().note_change(path);
    return 0;
  }
  // A read-only directory gives its error even for a name that it lacks.
  struct stat status {};
  if (!is_read_only(errno) || ::lstat(path, &status) < 0) return -1;
  checkout().put_off_removal(path);
  return 0;
}

AGENTUSER_EXPORT int symlink(const char* target, const char* path) noexcept {
  if (checkout().concerns(path)) checkout().finish_removal();
  const int result = AGENTUSER_NEXT(symlink)(target, path);
  if (result == 0 && checkout().concerns(path)) checkout().note_change(path);
  return result;
}

AGENTUSER_EXPORT int rmdir(const char* path) noexcept {
  if (!checkout().concerns(path)) return AGENTUSER_NEXT(rmdir)(path);
  checkout().finish_removal();
  if (AGENTUSER_NEXT(rmdir)(path) == 0) return 0;
  return is_read_only(errno) && Checkout::remove_emptied_directory(path) ? 0 : -1;
}

AGENTUSER_EXPORT int rename(const char* from, const char* to) noexcept {
  if (checkout().is_lock(from)) checkout().end();
  if (is_rebase_todo(to)) {
    const int file = AGENTUSER_NEXT(open64)(from, O_RDWR | O_CLOEXEC);
    const bool is_written =
        file >= 0 && write_from_start(file, with_commands_as_comments(contents_of(file)));
    if (::close(file) < 0 || !is_written) return -1;
  }
  return AGENTUSER_NEXT(rename)(from, to);
}
