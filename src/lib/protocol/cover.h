// Mounts over paths inside a shared tree. Each can only take access to the tree away from the
// agent.
#pragma once

#include <string>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

/// Stored by number: add new ones at the end.
enum class CoverKind {
  /// Stays writable, but cannot be renamed or removed, which would carry away the covers below it.
  kPin,
  kReadOnly,
  /// Can be neither read nor changed.
  kHide,
  /// Only release 0.1.0 stored this kind. It is mounted as kReadOnly.
  kSubstitute,
  /// Read-only, but the keeper changes it when git wants what one of the owner's commits holds.
  kFollowsGit,
  /// The agent sees a writable copy of its own. It is read-only until the keeper has made one.
  kPrivateCopy,
};

struct Cover {
  /// Absolute, and the same inside and outside. Any bytes.
  std::string path;
  CoverKind kind = CoverKind::kReadOnly;
  /// The name of a private copy.
  std::string contents = {};

  auto operator<=>(const Cover&) const = default;  // NOLINT(*-use-nullptr): false alarm
  AGENTUSER_FIELDS(path, kind, contents)
};

}  // namespace agentuser::inline protocol
