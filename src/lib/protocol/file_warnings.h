// The files that the owner should hear about, and why. The planner puts them into words.
#pragma once

#include <map>
#include <set>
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
};

/// The stored form of the warnings of one kind.
struct WarningGroup {
  WarningKind concern = WarningKind::kSpecialFile;
  std::vector<std::string> paths;

  AGENTUSER_FIELDS(concern, paths)
};

class FileWarnings {
 public:
  /// For each kind. Later paths are dropped, and the report then says "at least".
  static constexpr std::size_t kMaxPaths = 200;

  void add(WarningKind kind, const std::string& path) {
    constexpr std::size_t kLongestPath = 1024;
    auto& paths = paths_[kind];
    if (paths.size() < kMaxPaths) paths.insert(path.substr(0, kLongestPath));
  }
  void add_all(const std::vector<WarningGroup>& groups);
  void remove(WarningKind kind, const std::string& path);
  void clear(std::initializer_list<WarningKind> kinds);
  /// Drops every warning about `path` and what is below it.
  void forget(const std::string& path);

  [[nodiscard]] bool has_within(WarningKind kind, const std::string& path) const;
  /// Only those about files that would run a program on the owner's side.
  [[nodiscard]] FileWarnings flags() const;
  [[nodiscard]] const std::map<WarningKind, std::set<std::string>>& paths() const { return paths_; }
  [[nodiscard]] std::vector<WarningGroup> groups() const {
    std::vector<WarningGroup> groups;
    for (const auto& [kind, paths] : paths_) groups.push_back({kind, {paths.begin(), paths.end()}});
    return groups;
  }

  bool operator==(const FileWarnings&) const = default;

 private:
  std::map<WarningKind, std::set<std::string>> paths_;
};

/// Whether such a file would run a program on the owner's side.
inline bool is_flag(WarningKind kind) { return kind >= WarningKind::kMovedAside; }

}  // namespace agentuser::inline protocol
