// Owned file descriptors, and whole reads and writes on them.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace agentuser::inline base {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }
  /// Closes the descriptor, leaving errno as it was.
  void reset(int fd = -1);

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};

Pipe make_pipe();
Fd duplicate(int fd);
/// An anonymous file that holds `contents`, positioned at its start.
Fd memory_file(std::string_view contents);
/// Empty, with errno set, if there is no such process.
Fd open_process(pid_t pid);

struct stat stat_of(int fd);
/// "/proc/self/fd/N", for calls that take no descriptor.
std::string proc_path(int fd);
/// Where the kernel says that the open file is now.
std::string path_of(int fd);

/// Reads to the end. Throws, naming `what`, if there is more than `limit` bytes.
std::string read_all(int fd, std::size_t limit, std::string_view what);
void write_all(int fd, std::string_view data);
/// False if the time passes first. With no time given, waits for ever.
bool wait_readable(int fd, std::optional<std::chrono::milliseconds> timeout);

}  // namespace agentuser::inline base
