// The files that the owner should hear about, and why.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <set>
#include <string>

#include "sharing/sharing.h"

namespace agentuser {

/// Stored by number: add new ones at the end.
enum class Concern {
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

class Notes {
 public:
  /// For each concern. Later paths are dropped, and the report then says "or more".
  static constexpr std::size_t kMaxPaths = 200;

  void add(Concern concern, const std::string& path);
  void add_all(const Notes& other);
  void remove(Concern concern, const std::string& path);
  void clear(std::initializer_list<Concern> concerns);
  /// Drops every note on `path` and what is below it.
  void forget(const std::string& path);
  [[nodiscard]] bool has_within(Concern concern, const std::string& path) const;
  /// Only those about files that would run on the owner's side.
  [[nodiscard]] Notes flags() const;
  [[nodiscard]] const std::map<Concern, std::set<std::string>>& paths() const { return paths_; }

  /// Fills in the warnings and the flags. Paths in `project` are given relative to it.
  [[nodiscard]] SharingReport report(const std::string& project) const;

  bool operator==(const Notes&) const = default;

 private:
  std::map<Concern, std::set<std::string>> paths_;
};

/// Erases `path` and the paths below it from an ordered set or map.
template <typename Paths>
bool erase_within(Paths& paths, const std::string& path) {
  const std::size_t before = paths.size();
  paths.erase(path);
  // '0' is the character after '/'.
  paths.erase(paths.lower_bound(path + '/'), paths.lower_bound(path + '0'));
  return paths.size() != before;
}

/// Whether an ordered set or map holds `path` or a path below it.
template <typename Paths>
bool holds_within(const Paths& paths, const std::string& path) {
  return paths.contains(path) || paths.lower_bound(path + '/') != paths.lower_bound(path + '0');
}

}  // namespace agentuser
