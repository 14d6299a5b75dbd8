// What a sandbox's libraries and its prompt hook ask of the keeper. A request is one packet on a
// connection of its own: a FileRequest, then a path, then any contents. The reply is an errno
// value, or 0.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "lib/base/locations.h"

namespace agentuser::inline protocol {

/// The largest file that the keeper writes for git.
inline constexpr std::size_t kMaxRequestContents = 128U << 10U;

enum class FileAction : std::uint32_t {
  kSetMode,
  kSetTimes,
  /// Returns once the keeper has seen every change so far, and the agent's own copy of the path.
  kCatchUp,
  /// Returns once the keeper has read the owner's commits.
  kAwaitCommits,
  /// These two ask for a read-only file to become what one of the owner's commits holds.
  kWriteForGit,
  kRemoveForGit,
  /// Ends the history's step. The path is "/", and the contents are the prompt of the next.
  kBeginStep,
};

struct FileRequest {
  FileAction action = FileAction::kCatchUp;
  std::uint32_t mode = 0;
  /// For a mode or times, so that a rename meanwhile cannot change another file.
  std::uint64_t inode = 0;
  /// The seconds and nanoseconds of the two times, as utimensat() takes them.
  std::array<std::int64_t, 4> times{};
  std::uint64_t path_size = 0;
};

}  // namespace agentuser::inline protocol
