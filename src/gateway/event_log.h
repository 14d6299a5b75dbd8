#pragma once

#include "gateway/flood_filter.h"
#include "gateway/loop.h"

namespace agentuser::gateway {

/// Writes an agent's events to the journal, summarising a flood every few seconds.
class EventLog {
 public:
  EventLog(Executor executor, uid_t agent) : executor_(std::move(executor)), agent_(agent) {}

  void record(const PendingEvent& pending);
  void flush();

 private:
  Executor executor_;
  uid_t agent_;
  FloodFilter filter_;
  std::optional<Deadline> period_;
};

}  // namespace agentuser::gateway
