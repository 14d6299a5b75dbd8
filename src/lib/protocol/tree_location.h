// The reply of agentuser-keeper's job "locate", which has one of these for each recorded tree.
#pragma once

#include "lib/protocol/codec.h"

namespace agentuser::inline protocol {

struct TreeLocation {
  /// Where the recorded directory is now. Empty if it cannot be found.
  std::string path;
  /// The recorded path still leads to that directory.
  bool in_place = false;
  /// The recorded path leads to another directory, which is the owner's.
  bool replaced = false;

  AGENTUSER_FIELDS(path, in_place, replaced)
};

}  // namespace agentuser::inline protocol
