// Mounts over paths inside a shared tree. Each can only take access away from the agent.
#pragma once

#include <compare>
#include <string>

#include "base/credentials.h"

namespace agentuser {

/// Inside a sandbox: what is mounted over hidden paths. Empty, root's, and of mode 0.
inline constexpr char kBlankFile[] = "/run/agentuser/blank-file";
inline constexpr char kBlankDirectory[] = "/run/agentuser/blank-directory";

enum class CoverKind {
  /// Stays writable, but cannot be renamed or removed, which would carry away the covers below it.
  kPin,
  kReadOnly,
  /// Can be neither read nor changed.
  kHide,
  /// A read-only file that shows other contents.
  kSubstitute,
};

struct Cover {
  /// Absolute, and the same inside and outside. Any bytes.
  std::string path;
  CoverKind kind = CoverKind::kReadOnly;
  /// What a substitute shows.
  std::string contents = {};

  auto operator<=>(const Cover&) const = default;
};

/// Applies `cover` in the caller's mount namespace, which must be a sandbox's, as root. Follows no
/// symlink: a symlink at the path itself is fixed in place. Does nothing if the cover is already
/// there, and returns false if the path is gone. Cover a directory before what is in it.
bool apply_cover(const Cover& cover, const Identity& owner);

}  // namespace agentuser
