// What the kernel has said about the paths that have changed since they were last recorded.
#pragma once

#include <map>
#include <string>

#include "owner/history/version.h"

namespace agentuser::owner::history {

/// A set of those who did something.
using Actors = unsigned;
inline constexpr Actors kByOwner = 1;
inline constexpr Actors kByAgent = 2;
inline constexpr Actors kByUnknown = 4;

struct Touch {
  /// Who wrote the file, or made, moved or removed the entry.
  Actors contents = 0;
  /// Who changed the mode, the times or the ACL.
  Actors attributes = 0;
  /// The entry was made, moved or removed, and with it all that is below it.
  bool replaced = false;
  /// The file has been written, and not closed since.
  bool is_open = false;

  void add(const Touch& later) {
    if (later.contents != 0) is_open = later.is_open;
    contents |= later.contents;
    attributes |= later.attributes;
    replaced = replaced || later.replaced;
  }
};

/// By absolute path.
using Touches = std::map<std::string, Touch>;

/// Touches as one of the store's facts holds them, which is without `is_open`.
std::string pack_touches(const Touches& touches);
Touches unpack_touches(std::string_view packed);

/// A change that has been seen, and is not yet in a step.
struct Observation {
  Change change;
  Actors actors = 0;
};

}  // namespace agentuser::owner::history
