// Why the owner should hear about a file. The planner puts it into words.
#pragma once

#include <string>
#include <vector>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

/// Stored by number: add new ones at the end.
enum class WarningKind {
  kSpecialFile,
  kForeignFile,
  kHardLink,
  kOtherMount,
  kNotChanged,
  kUnreadable,
  kTooDeep,
  kVisibleSecret,
  kHiddenSecret,
  kHiddenButTracked,
  kReadOnlyLink,
  kWritableLink,
  kNotCovered,
  kNotWatched,
  kLostTree,
  kNotReturned,
  kMovedAside,
  kNotMovedAside,
  kNewSetting,
  kUnattributed,
  kTooManyRepositories,
  kPrivateData,
  kProtectedButTracked,
};

/// The stored form of the warnings of one kind.
struct WarningGroup {
  WarningKind concern = WarningKind::kSpecialFile;
  std::vector<std::string> paths;

  AGENTUSER_FIELDS(concern, paths)
};

/// For each kind. Later paths are dropped, and the report then says "at least".
inline constexpr std::size_t kMaxWarnedPaths = 200;
/// A longer path is cut short.
inline constexpr std::size_t kLongestWarnedPath = 1024;

}  // namespace agentuser::inline protocol
