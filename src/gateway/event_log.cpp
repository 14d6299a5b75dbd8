#include "gateway/event_log.h"

namespace agentuser::gateway {
namespace {

constexpr std::chrono::seconds kFloodPeriod{5};

}  // namespace

void EventLog::record(const PendingEvent& pending) {
  if (const auto event = filter_.add(pending)) journal::record_event(agent_, *event);
  if (!period_) period_.emplace(executor_, kFloodPeriod, [this] { flush(); });
}

void EventLog::flush() {
  period_.reset();
  for (const journal::Event& event : filter_.end_period()) journal::record_event(agent_, event);
}

}  // namespace agentuser::gateway
