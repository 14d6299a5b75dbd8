// What the planner may know of a secret: everything but its value.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

struct SecretUse {
  /// Where it was going to be sent when its owner stored it. Empty for a secret that the agent can
  /// read, and for a key that release 0.1.0 stored.
  std::string origin;
  /// What the owner gave as --host and --header, or empty.
  std::string url;
  std::string header;
  /// With a `url`, the port of the sandbox's loopback that leads there. It is stored, so that it
  /// stays the same for running programs when other secrets come and go.
  std::uint16_t port = 0;
  /// It is for all of its owner's agents.
  bool is_for_all = false;
  /// Root stored it for the members of this group, who must never learn it. Otherwise empty.
  std::string group;

  AGENTUSER_FIELDS(origin, url, header, port, is_for_all, group)
};

/// By variable.
using SecretUses = std::map<std::string, SecretUse>;

}  // namespace agentuser::inline protocol
