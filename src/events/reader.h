// One agent's events, read back from the journal.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "events/events.h"

namespace agentuser {

struct EventQuery {
  uid_t agent = 0;
  /// The one unit, besides root's, whose entries about this agent are believed.
  std::string gateway_unit;
  /// Microseconds since 1970.
  std::uint64_t since = 0;
  /// With a cursor, the first `limit` events after it; without, the last `limit`.
  std::string after;
  std::size_t limit = 0;
  /// How long to wait if there are none yet.
  std::chrono::seconds wait{0};
};

struct LoggedEvent {
  std::uint64_t microseconds = 0;
  Event event;
};

struct EventPage {
  std::vector<LoggedEvent> events;
  /// Where the next query goes on from.
  std::string cursor;
};

EventPage read_events(const EventQuery& query);

}  // namespace agentuser
