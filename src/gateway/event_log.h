#pragma once

#include "gateway/counts.h"
#include "gateway/flood_filter.h"
#include "gateway/loop.h"

namespace agentuser::gateway {

/// Writes an agent's events to the journal, summarising a flood every few seconds.
class EventLog {
 public:
  EventLog(Executor executor, uid_t agent, Counts& counts)
      : executor_(std::move(executor)), agent_(agent), counts_(counts) {}

  void record(const PendingEvent& pending);
  /// Writes every summary that waits.
  void flush();

 private:
  void begin_period();
  void end_period(std::size_t periods);

  Executor executor_;
  uid_t agent_;
  Counts& counts_;
  FloodFilter filter_;
  std::optional<Deadline> period_;
  Clock::time_point last_end_ = Clock::now();
};

}  // namespace agentuser::gateway
