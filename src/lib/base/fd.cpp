#include "lib/base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "lib/base/error.h"

namespace agentuser::inline base {

void Fd::reset(int fd) {
  const int saved = errno;
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
  errno = saved;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd duplicate(int fd) { return Fd(check(::fcntl(fd, F_DUPFD_CLOEXEC, 3), "copy a descriptor")); }

Fd memory_file(std::string_view contents) {
  Fd file(check(::memfd_create("agentuser", MFD_CLOEXEC), "make a file in memory"));
  write_all(file.get(), contents);
  check(::lseek(file.get(), 0, SEEK_SET), "rewind a file in memory");
  return file;
}

Fd open_process(pid_t pid) { return Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))); }

struct stat stat_of(int fd) {
  struct stat status {};
  check(::fstat(fd, &status), "examine an open file");
  return status;
}

std::string proc_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

std::string path_of(int fd) {
  std::array<char, PATH_MAX> buffer{};
  const ssize_t size =
      check(::readlink(proc_path(fd).c_str(), buffer.data(), buffer.size()), "locate an open file");
  return {buffer.data(), static_cast<std::size_t>(size)};
}

std::string read_all(int fd, std::size_t limit, std::string_view what) {
  std::string contents;
  std::array<char, 16384> buffer{};
  for (;;) {
    const ssize_t size =
        check(TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size())), "read", what);
    if (size == 0) return contents;
    contents.append(buffer.data(), static_cast<std::size_t>(size));
    if (contents.size() > limit) {
      throw Error(
          std::string(what) + " is larger than the limit of " + std::to_string(limit) + " bytes",
          {}, ErrorKind::kInvalid);
    }
  }
}

void write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t size = check(TEMP_FAILURE_RETRY(::write(fd, data.data(), data.size())), "write");
    data.remove_prefix(static_cast<std::size_t>(size));
  }
}

bool wait_readable(int fd, std::optional<std::chrono::milliseconds> timeout) {
  pollfd request{.fd = fd, .events = POLLIN};
  const int wait = timeout ? static_cast<int>(std::clamp<long>(timeout->count(), 0, INT_MAX)) : -1;
  return check(TEMP_FAILURE_RETRY(::poll(&request, 1, wait)), "wait for input") > 0;
}

}  // namespace agentuser::inline base
