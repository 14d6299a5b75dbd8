#include "lib/protocol/file_warnings.h"

#include <fmt/core.h>

#include "lib/base/path_sets.h"

namespace agentuser::inline protocol {

void FileWarnings::add_all(const std::vector<WarningGroup>& groups) {
  for (const auto& [kind, paths] : groups) {
    for (const auto& path : paths) add(kind, path);
  }
}

void FileWarnings::remove(WarningKind kind, const std::string& path) {
  const auto found = paths_.find(kind);
  if (found == paths_.end()) return;
  found->second.erase(path);
  if (found->second.empty()) paths_.erase(found);
}

void FileWarnings::clear(std::initializer_list<WarningKind> kinds) {
  for (const WarningKind kind : kinds) paths_.erase(kind);
}

void FileWarnings::forget(const std::string& path) {
  for (auto& entry : paths_) erase_within(entry.second, path);
  std::erase_if(paths_, [](const auto& entry) { return entry.second.empty(); });
}

bool FileWarnings::has_within(WarningKind kind, const std::string& path) const {
  const auto found = paths_.find(kind);
  return found != paths_.end() && holds_within(found->second, path);
}

FileWarnings FileWarnings::flags() const {
  FileWarnings flags = *this;
  std::erase_if(flags.paths_, [](const auto& entry) { return !is_flag(entry.first); });
  return flags;
}

}  // namespace agentuser::inline protocol
