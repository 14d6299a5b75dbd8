// One of the events that the daemon's Log method returns.
#pragma once

#include <optional>
#include <string>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

/// Holds the keys that the command reads. An event may have others, which depend on its kind.
struct LogEvent {
  /// In RFC 3339 form.
  std::string time;
  /// The kind of event.
  std::string event;
  std::string message;
  /// The gateway's decision on a connection, such as "allowed" or "denied".
  std::optional<std::string> verdict;
  std::optional<std::string> host;
  /// The `allow` rule that would admit a denied connection, if any rule could.
  std::optional<std::string> rule;
  std::optional<std::string> reason;

  AGENTUSER_FIELDS(time, event, message, verdict, host, rule, reason)
};

}  // namespace agentuser::inline protocol
