#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace agentuser::inline base {

/// Whether one of the shell-style `patterns` matches all of `text`. `flags` are fnmatch's.
template <typename Patterns>
bool matches_any(const std::string& text, const Patterns& patterns, int flags = 0) {
  // Each of these views is of a whole string, and so ends with a NUL.
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return ::fnmatch(pattern.data(), text.c_str(), flags) == 0;
  });
}

}  // namespace agentuser::inline base
