// Two texts as the hunks of a unified diff.
#pragma once

#include <optional>
#include <string>

namespace agentuser::owner::review {

/// A larger file counts as binary.
inline constexpr std::size_t kMaxPatchedBytes = 8U << 20U;

struct Patch {
  /// The hunks of a unified diff, from the first "@@". A symlink's text is its target. Any bytes.
  std::string hunks;
  std::size_t added_lines = 0;
  std::size_t removed_lines = 0;
  /// A binary change has no hunks.
  bool binary = false;
};

/// A text is missing if it is too large or cannot be read.
Patch compare_texts(const std::optional<std::string>& before,
                    const std::optional<std::string>& after);

}  // namespace agentuser::owner::review
