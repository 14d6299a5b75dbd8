// Paths, whole reads and whole writes for agentuser-git.so, which cannot throw through git's code.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>

namespace agentuser::inside::preload {

/// The errors that a cover gives to whoever removes what it covers.
inline bool is_read_only(int error) { return error == EBUSY || error == EROFS; }

inline std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

inline std::string contents_of(int file) {
  std::string text;
  std::array<char, 8192> buffer{};
  for (ssize_t size = 0;
       (size = ::pread(file, buffer.data(), buffer.size(), static_cast<off_t>(text.size()))) > 0;)
    text.append(buffer.data(), static_cast<std::size_t>(size));
  return text;
}

inline bool write_from_start(int file, std::string_view text) {
  return ::pwrite(file, text.data(), text.size(), 0) == static_cast<ssize_t>(text.size());
}

/// An anonymous file, positioned at its start, or -1.
inline int memory_file_with(std::string_view text) {
  const int file = ::memfd_create("agentuser", MFD_CLOEXEC);
  if (file < 0 || write_from_start(file, text)) return file;
  ::close(file);
  return -1;
}

}  // namespace agentuser::inside::preload
