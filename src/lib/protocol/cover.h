// Mounts over paths inside a shared tree. Each can only take access away from the agent.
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
  /// A read-only file that shows other contents.
  kSubstitute,
};

struct Cover {
  /// Absolute, and the same inside and outside. Any bytes.
  std::string path;
  CoverKind kind = CoverKind::kReadOnly;
  /// What a substitute shows.
  std::string contents = {};

  auto operator<=>(const Cover&) const = default;  // NOLINT(*-use-nullptr): false alarm
  AGENTUSER_FIELDS(path, kind, contents)
};

}  // namespace agentuser::inline protocol
