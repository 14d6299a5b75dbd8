// agentuser-git.so: the calls by which git changes a checkout or saves a rebase. It is a
// convenience with no privilege. The mounts and the guard hold without it.
#include <fcntl.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "inside/preload/checkout.h"
#include "inside/preload/next.h"
#include "inside/preload/rebase_todo.h"
#include "inside/preload/whole_files.h"
#include "lib/base/locations.h"

/// Tells agentuser-files.so that git need not be started again.
AGENTUSER_EXPORT const bool agentuser_git_is_loaded = true;

namespace agentuser::inside::preload {
namespace {

/// Set while this library makes calls of its own, which go straight to the C library. It is
/// volatile because the C library's headers tell the compiler that no such call comes back here.
thread_local volatile bool is_our_call = false;
pid_t git_process = 0;

/// It is never destroyed, because git's exit handlers still call in here.
Checkout& checkout() {
  static auto* const instance = new Checkout;
  return *instance;
}

/// Makes the call through `ours` if it is git's own, and otherwise through `plain`.
template <typename Plain, typename Ours>
int stand_in(const Plain& plain, const Ours& ours) {
  if (is_our_call) return plain();
  is_our_call = true;
  const int result = ours();
  is_our_call = false;
  return result;
}

Checkout::Scope scope_of(std::span<char*> arguments) {
  std::size_t at = 1;
  const auto word = [&](std::size_t index) {
    return std::string_view(index < arguments.size() ? arguments[index] : "");
  };
  while (word(at).starts_with('-')) at += word(at) == "-c" || word(at) == "-C" ? 2U : 1U;
  // `git clean` says what it could not remove, and is more use if it removes the rest.
  if (word(at) == "clean") return Checkout::Scope::kNothing;
  return word(at) == "worktree" && word(at + 1) == "remove" ? Checkout::Scope::kAllPaths
                                                            : Checkout::Scope::kRelativePaths;
}

/// `git apply` saves no index, so its changes end here.
void finish_at_exit(int status, void* /*unused*/) {
  constexpr int kFatalStatus = 128;
  if (::getpid() != git_process) return;
  is_our_call = true;
  checkout().finish(status == 0);
  if (status != 0 || !checkout().has_failed()) return;
  static_cast<void>(std::fflush(nullptr));
  ::_exit(kFatalStatus);
}

__attribute__((constructor)) void start_following(int count, char** arguments) {
  checkout().scope = scope_of({arguments, static_cast<std::size_t>(count)});
  git_process = ::getpid();
  ::on_exit(finish_at_exit, nullptr);
  // Other processes would write files that this one's log lacks. Nothing else outranks `git -c`.
  ::setenv("GIT_TEST_CHECKOUT_WORKERS", "1", 1);
  // The programs that git starts are not git.
  const char* value = std::getenv("LD_PRELOAD");
  const std::string ours = std::string(kGitLibrary) + ":";
  if (value == nullptr || !std::string_view(value).starts_with(ours)) return;
  const std::string others = value + ours.size();
  others.empty() ? ::unsetenv("LD_PRELOAD") : ::setenv("LD_PRELOAD", others.c_str(), 1);
}

int open_for_git(const char* path, int flags, mode_t mode) {
  const bool is_new = (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
  const auto followed = is_new ? checkout().followed(path) : std::nullopt;
  if (followed) checkout().before_creation(*followed);
  if (followed && checkout().is_removing(*followed)) return checkout().open_draft(*followed, mode);
  const int file = ::open64(path, flags, mode);
  if (file < 0) {
    // A lock file in a read-only repository is none of a checkout's.
    const bool is_covered = followed && errno == EROFS && !followed->ends_with(".lock");
    return is_covered ? checkout().open_draft(*followed, mode) : file;
  }
  if ((flags & O_ACCMODE) != O_RDONLY || !is_rebase_todo(path)) return file;
  const int restored = memory_file_with(with_commands_restored(contents_of(file)));
  ::close(file);
  return restored;
}

/// git records the status of what it wrote, and would take the draft's for a later change.
template <typename Plain>
int status_for_git(int file, const Plain& status_of) {
  if (!checkout().is_draft(file)) return status_of(file);
  return stand_in([&] { return status_of(file); },
                  [&] {
                    const int real = ::open64(checkout().write_draft().c_str(), O_PATH | O_CLOEXEC);
                    const int result = status_of(real < 0 ? file : real);
                    ::close(real);
                    return result;
                  });
}

int unlink_for_git(const char* path) {
  const auto followed = checkout().followed(path);
  struct stat status {};
  // A read-only directory gives its error even for a name that it lacks.
  if (followed && ::lstat(path, &status) < 0) return -1;
  if (followed) checkout().before_change(*followed);
  const int result = ::unlink(path);
  if (result == 0 || !followed || !is_read_only(errno) || S_ISDIR(status.st_mode)) return result;
  checkout().put_off_removal(*followed);
  return 0;
}

int mkdir_for_git(const char* path, mode_t mode) {
  const auto followed = checkout().followed(path);
  if (followed) checkout().before_change(*followed);
  const int result = ::mkdir(path, mode);
  // `git apply` would leave the files below it out, and succeed.
  if (result < 0 && followed && errno == EROFS) checkout().refuse(*followed);
  return result;
}

int rmdir_for_git(const char* path) {
  if (const auto followed = checkout().followed(path)) checkout().before_change(*followed);
  return ::rmdir(path);
}

int symlink_for_git(const char* target, const char* path) {
  const auto followed = checkout().followed(path);
  if (followed) checkout().before_creation(*followed);
  const int result = ::symlink(target, path);
  if (result == 0 || !followed || (errno != EROFS && !checkout().is_removing(*followed)))
    return result;
  checkout().refuse(*followed);
  return 0;
}

/// git saves an index by renaming its lock. `git stash` and `git commit` have further ones, such as
/// "index.stash.PID".
bool is_index_lock(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.ends_with(".lock") && name.find("index") != name.npos &&
         path.find("/refs/") == path.npos;
}

int rename_for_git(const char* from, const char* to) {
  if (is_index_lock(from) && !checkout().finish(true)) {
    errno = EROFS;
    return -1;
  }
  if (is_rebase_todo(to)) {
    const int file = ::open64(from, O_RDWR | O_CLOEXEC);
    const bool is_written =
        file >= 0 && write_from_start(file, with_commands_as_comments(contents_of(file)));
    if (::close(file) < 0 || !is_written) return -1;
  }
  // Only a file that git saves by way of a lock, since the log cannot take back a `git mv`.
  const auto followed =
      std::string_view(from).ends_with(".lock") ? checkout().followed(to) : std::nullopt;
  if (followed) checkout().before_change(*followed);
  return ::rename(from, to);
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
  return stand_in([&] { return AGENTUSER_NEXT(open64)(path, flags, mode); },
                  [&] { return open_for_git(path, flags, mode); });
}

AGENTUSER_EXPORT int open(const char* path, int flags, ...) __attribute__((alias("open64")));

AGENTUSER_EXPORT int fstat64(int file, struct stat64* status) noexcept {
  return status_for_git(file, [&](int real) { return AGENTUSER_NEXT(fstat64)(real, status); });
}

AGENTUSER_EXPORT int fstat(int file, struct stat* status) noexcept {
  return status_for_git(file, [&](int real) { return AGENTUSER_NEXT(fstat)(real, status); });
}

/// A git that was built for a C library before 2.33 calls this in place of fstat64().
AGENTUSER_EXPORT int __fxstat64(int /*version*/, int file, struct stat64* status) {
  return ::fstat64(file, status);
}

AGENTUSER_EXPORT int close(int file) {
  const auto plain = [&] { return AGENTUSER_NEXT(close)(file); };
  if (!checkout().is_draft(file)) return plain();
  return stand_in(plain, [&] {
    checkout().write_draft();
    checkout().close_draft();
    return plain();
  });
}

AGENTUSER_EXPORT int unlink(const char* path) noexcept {
  return stand_in([&] { return AGENTUSER_NEXT(unlink)(path); },
                  [&] { return unlink_for_git(path); });
}

AGENTUSER_EXPORT int mkdir(const char* path, mode_t mode) noexcept {
  return stand_in([&] { return AGENTUSER_NEXT(mkdir)(path, mode); },
                  [&] { return mkdir_for_git(path, mode); });
}

AGENTUSER_EXPORT int rmdir(const char* path) noexcept {
  return stand_in([&] { return AGENTUSER_NEXT(rmdir)(path); }, [&] { return rmdir_for_git(path); });
}

AGENTUSER_EXPORT int symlink(const char* target, const char* path) noexcept {
  return stand_in([&] { return AGENTUSER_NEXT(symlink)(target, path); },
                  [&] { return symlink_for_git(target, path); });
}

AGENTUSER_EXPORT int rename(const char* from, const char* to) noexcept {
  return stand_in([&] { return AGENTUSER_NEXT(rename)(from, to); },
                  [&] { return rename_for_git(from, to); });
}
