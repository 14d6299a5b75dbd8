// The files that the owner should hear about, by kind.
#pragma once

#include <map>
#include <set>

#include "lib/protocol/warning_kinds.h"

namespace agentuser::inline protocol {

class FileWarnings {
 public:
  void add(WarningKind kind, const std::string& path) {
    auto& paths = paths_[kind];
    if (paths.size() < kMaxWarnedPaths) paths.insert(path.substr(0, kLongestWarnedPath));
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
inline bool is_flag(WarningKind kind) {
  return kind >= WarningKind::kMovedAside && kind <= WarningKind::kTooManyRepositories;
}

}  // namespace agentuser::inline protocol
