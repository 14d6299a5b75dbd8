// Making a directory in a user's own files.
#pragma once

#include "lib/base/error.h"
#include "lib/base/files.h"

namespace agentuser::inline base {

/// Makes the directory, and those above it that are missing, for this user alone.
// NOLINTNEXTLINE(misc-no-recursion): each call has a shorter path.
inline void make_private_directories(const std::string& path) {
  if (path_exists(path)) return;
  make_private_directories(parent_path(path));
  if (::mkdir(path.c_str(), 0700) < 0 && errno != EEXIST) throw_errno("make", path);
}

}  // namespace agentuser::inline base
