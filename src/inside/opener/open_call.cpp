#include "inside/opener/open_call.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <climits>
#include <cstring>

#include "lib/base/error.h"
#include "lib/base/files.h"

namespace agentuser::inside::opener {
namespace {

/// The smallest page of any supported machine.
constexpr std::size_t kPageSize = 4096;

[[noreturn]] void fail_call(int number) { throw SystemError("cannot open a file", number); }

/// Leaves the caller to use an older call.
[[noreturn]] void decline_call() { fail_call(ENOSYS); }

bool has_all(std::uint64_t flags, std::uint64_t wanted) { return (flags & wanted) == wanted; }

std::string read_memory(pid_t caller, std::uint64_t address, std::size_t size) {
  std::string bytes(size, '\0');
  const iovec local{bytes.data(), size};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is the other process's.
  const iovec remote{reinterpret_cast<void*>(address), size};
  const ssize_t copied = ::process_vm_readv(caller, &local, 1, &remote, 1, 0);
  if (copied < 0 && errno != EFAULT) decline_call();
  if (copied != static_cast<ssize_t>(size)) fail_call(EFAULT);
  return bytes;
}

open_how read_how(pid_t caller, std::uint64_t address, std::uint64_t size) {
  // Linux 6.1's struct ends with `resolve`. A later member could ask for anything.
  constexpr std::size_t kKnownSize = offsetof(open_how, resolve) + sizeof(open_how::resolve);
  if (size < kKnownSize) fail_call(EINVAL);
  if (size > kPageSize) fail_call(E2BIG);
  const std::string bytes = read_memory(caller, address, size);
  if (bytes.find_first_not_of('\0', kKnownSize) != std::string::npos) fail_call(E2BIG);
  open_how how{};
  std::memcpy(&how, bytes.data(), kKnownSize);
  return how;
}

/// Reads a page at a time, since the page after the path's end need not exist.
std::string read_path(pid_t caller, std::uint64_t address) {
  std::string path;
  while (path.find('\0') == std::string::npos && path.size() < PATH_MAX) {
    const std::uint64_t next = address + path.size();
    path += read_memory(caller, next, kPageSize - next % kPageSize);
  }
  const std::size_t length = path.find('\0');
  if (length >= PATH_MAX) fail_call(ENAMETOOLONG);
  path.resize(length);
  return path;
}

/// A caller in a nested sandbox has other mounts, another root or other capabilities.
void require_same_view(const std::string& process) {
  for (const std::string name : {"/ns/user", "/ns/mnt", "/root"}) {
    struct stat theirs {};
    struct stat ours {};
    if (::stat((process + name).c_str(), &theirs) < 0 ||
        ::stat(("/proc/self" + name).c_str(), &ours) < 0 || theirs.st_dev != ours.st_dev ||
        theirs.st_ino != ours.st_ino)
      decline_call();
  }
}

Fd open_start(const std::string& process, int descriptor) {
  const std::string name = descriptor == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(descriptor);
  Fd directory(::open((process + name).c_str(), O_PATH | O_CLOEXEC));
  if (!directory) fail_call(errno == ENOENT ? EBADF : ENOSYS);
  return directory;
}

mode_t read_umask(const std::string& process) {
  // The only line before this one is the program's name, in which a newline is escaped.
  constexpr std::string_view kLabel = "\nUmask:";
  const std::string status = read_file(process + "/status");
  const std::size_t at = status.find(kLabel);
  if (at == std::string::npos) decline_call();
  return static_cast<mode_t>(std::stoul(status.substr(at + kLabel.size()), nullptr, 8));
}

/// Empty, with errno set, on failure.
Fd open_with(const OpenCall& call, open_how how) {
  how.flags |= O_CLOEXEC;
  return Fd(static_cast<int>(
      ::syscall(SYS_openat2, call.directory.get(), call.path.c_str(), &how, sizeof how)));
}

/// Finds the file without opening it.
Fd look_up(const OpenCall& call, std::uint64_t resolve) {
  return open_with(call, {.flags = O_PATH | (call.how.flags & O_NOFOLLOW), .resolve = resolve});
}

bool is_in_proc(const Fd& file) {
  struct statfs filesystem {};
  return ::fstatfs(file.get(), &filesystem) < 0 || filesystem.f_type == PROC_SUPER_MAGIC;
}

/// In these places, whether a file even exists depends on who asks.
bool starts_in_proc(const OpenCall& call) {
  if (call.directory) return is_in_proc(call.directory);
  return call.path.starts_with("/proc/") || call.path.starts_with("/dev/fd/");
}

/// /dev/tty is each process's own terminal. A FIFO can keep an open waiting for ever, and neither a
/// signal nor `agentuser freeze` could interrupt the caller meanwhile.
bool only_caller_can_open(const OpenCall& call) {
  const std::uint64_t flags = call.how.flags;
  if (has_all(flags, O_CREAT | O_EXCL) || has_all(flags, O_DIRECTORY)) return false;
  const Fd file = look_up(call, call.how.resolve | RESOLVE_NO_MAGICLINKS);
  if (!file) return false;
  const struct stat status = stat_of(file.get());
  if (S_ISFIFO(status.st_mode)) return (flags & (O_NONBLOCK | O_RDWR)) == 0;
  return is_in_proc(file) || (S_ISCHR(status.st_mode) && status.st_rdev == makedev(5, 0));
}

/// Whether ELOOP is the caller's due, and not the result of the opener's refusing a magic link.
bool really_loops(const OpenCall& call) {
  const Fd file = look_up(call, call.how.resolve);
  return file ? S_ISLNK(stat_of(file.get()).st_mode) : errno == ELOOP;
}

/// The kernel cannot pass on an O_PATH descriptor. One that is open for reading serves the same
/// purposes, and the agent could have opened it too.
Fd reopen_for_reading(const Fd& location) {
  const mode_t mode = stat_of(location.get()).st_mode;
  if (!S_ISDIR(mode) && !S_ISREG(mode)) decline_call();
  Fd file(::open(proc_path(location.get()).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) decline_call();
  return file;
}

}  // namespace

OpenCall read_call(const seccomp_notif& notice) {
  // A caller outside the pid namespace, such as sshd, has the pid 0, which /proc does not list.
  const auto caller = static_cast<pid_t>(notice.pid);
  const std::string process = "/proc/" + std::to_string(caller);
  require_same_view(process);
  OpenCall call;
  call.how = read_how(caller, notice.data.args[2], notice.data.args[3]);
  call.path = read_path(caller, notice.data.args[1]);
  if (!call.path.starts_with('/') || has_all(call.how.resolve, RESOLVE_IN_ROOT))
    call.directory = open_start(process, static_cast<int>(notice.data.args[0]));
  if (call.how.mode != 0) call.umask = read_umask(process);
  return call;
}

Fd perform(const OpenCall& call) {
  if ((call.how.mode & (S_ISUID | S_ISGID)) != 0) fail_call(EPERM);
  const bool location_only = has_all(call.how.flags, O_PATH);
  if (starts_in_proc(call) || (!location_only && only_caller_can_open(call))) decline_call();

  open_how how = call.how;
  // A magic link, such as /proc/self/fd/3, would lead to the opener's own descriptors.
  how.resolve |= RESOLVE_NO_MAGICLINKS;
  // The file may have been replaced by a FIFO since it was looked at.
  if (!location_only) how.flags |= O_NONBLOCK | O_NOCTTY;
  ::umask(call.umask);
  Fd file = open_with(call, how);
  if (!file) {
    const int number = errno;
    fail_call(number == ELOOP && !really_loops(call) ? ENOSYS : number);
  }
  // /proc/self is the opener, whose memory must stay out of the agent's reach. This check is on the
  // descriptor, so no change to the path gets past it.
  if (is_in_proc(file)) decline_call();
  if (location_only) return reopen_for_reading(file);
  if (!has_all(call.how.flags, O_NONBLOCK)) {
    const int flags = check(::fcntl(file.get(), F_GETFL), "read a file's flags");
    check(::fcntl(file.get(), F_SETFL, flags & ~O_NONBLOCK), "set a file's flags");
  }
  return file;
}

}  // namespace agentuser::inside::opener
