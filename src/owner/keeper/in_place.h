// Writing a file that has a mount on it, which a rename would drop.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/tree/inode.h"

namespace agentuser::owner::keeper {

/// It does not wait, because the agent can hold a lease on the file.
inline Fd open_to_write(const tree::Inode& file) {
  return open_file(file.path(), O_WRONLY | O_NONBLOCK);
}

/// What a reader finds while the file is being written.
enum class Meanwhile {
  kEmpty,
  /// The new text, and newlines up to the length of the old.
  kPadded,
};

inline void write_in_place(int file, std::string contents,
                           Meanwhile meanwhile = Meanwhile::kPadded) {
  const auto size = static_cast<off_t>(contents.size());
  // A full disk must show before the old contents are lost.
  const auto reserve = [&] {
    if (size > 0 && ::fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size) < 0 && errno != EOPNOTSUPP)
      throw_errno("write a file");
  };
  reserve();
  if (meanwhile == Meanwhile::kEmpty) {
    check(::ftruncate(file, 0), "write a file");
    reserve();
  }
  const auto old_size = std::min(static_cast<std::size_t>(stat_of(file).st_size), kSmallFileLimit);
  contents.resize(std::max(contents.size(), old_size), '\n');
  write_all(file, contents);
  check(::ftruncate(file, size), "write a file");
}

}  // namespace agentuser::owner::keeper
