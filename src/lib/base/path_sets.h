// Ordered sets and maps whose keys are absolute paths.
#pragma once

#include <string>

namespace agentuser::inline base {

/// Erases `path` and the paths below it, and tells whether there were any.
template <typename Paths>
bool erase_within(Paths& paths, const std::string& path) {
  const std::size_t before = paths.size();
  paths.erase(path);
  // '0' is the character after '/'.
  paths.erase(paths.lower_bound(path + '/'), paths.lower_bound(path + '0'));
  return paths.size() != before;
}

/// Whether `path` or a path below it is there.
template <typename Paths>
bool holds_within(const Paths& paths, const std::string& path) {
  return paths.contains(path) || paths.lower_bound(path + '/') != paths.lower_bound(path + '0');
}

}  // namespace agentuser::inline base
