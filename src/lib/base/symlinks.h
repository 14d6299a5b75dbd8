// Follows a path one name at a time, so that the caller can judge each step.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace agentuser::inline base {

struct PathStep {
  /// No directory above it is a symlink.
  const std::string& path;
  bool exists = false;
  /// Empty unless it is a symlink.
  std::string_view target;

  [[nodiscard]] bool is_symlink() const { return !target.empty(); }
};

/// Returning false ends the resolution before anything below the step is looked at.
using PathJudge = std::function<bool(const PathStep&)>;
/// May give another spelling of the path itself, or of a symlink's absolute target.
using PathRespelling = std::function<std::string(const std::string&)>;

/// As `realpath -m`, for an absolute path. Empty if a step is refused, the path is too long, or the
/// links form a loop.
std::optional<std::string> resolve_path(const std::string& path, const PathJudge& judge = {},
                                        const PathRespelling& respell = {});

}  // namespace agentuser::inline base
