#include "gateway/event_log.h"

namespace agentuser::gateway {
namespace {

constexpr std::chrono::seconds kFloodPeriod{5};

}  // namespace

void EventLog::record(const PendingEvent& pending) {
  if (pending.is_denial) counts_.note_denial();
  if (const auto event = filter_.add(pending)) journal::record_event(agent_, *event);
  if (!period_) begin_period();
}

void EventLog::flush() { end_period(FloodFilter::kPeriodsBetweenSummaries); }

void EventLog::begin_period() {
  period_.emplace(executor_, kFloodPeriod, [this] {
    end_period(static_cast<std::size_t>((Clock::now() - last_end_) / kFloodPeriod));
  });
}

void EventLog::end_period(std::size_t periods) {
  period_.reset();
  last_end_ = Clock::now();
  for (const journal::Event& event : filter_.end_period(periods))
    journal::record_event(agent_, event);
  if (filter_.has_summaries()) begin_period();
}

}  // namespace agentuser::gateway
