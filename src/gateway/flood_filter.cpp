#include "gateway/flood_filter.h"

#include <fmt/format.h>

#include "lib/base/formatting.h"

namespace agentuser::gateway {
namespace {

journal::Event with_traffic(journal::Event event, const std::optional<Traffic>& traffic) {
  if (!traffic) return event;
  if (traffic->sent + traffic->received > 0) {
    event.message += fmt::format("; sent {}, received {}", format_bytes(traffic->sent),
                                 format_bytes(traffic->received));
  }
  event.fields.emplace_back("bytes_sent", std::to_string(traffic->sent));
  event.fields.emplace_back("bytes_received", std::to_string(traffic->received));
  return event;
}

}  // namespace

PendingEvent connection_event(const Destination& to, const Verdict& verdict, Traffic traffic) {
  const std::string word = verdict.allowed ? "allowed" : "denied";
  const std::string what =
      to.port == 0 ? "a lookup of " + to.host() : net::host_and_port(to.host(), to.port);
  journal::Event event{"connection",
                       fmt::format("{} {}: {}", word, what, verdict.reason),
                       {{"host", to.host()}, {"verdict", word}, {"reason", verdict.reason}}};
  if (to.port != 0) event.fields.emplace_back("port", std::to_string(to.port));
  if (to.address) event.fields.emplace_back("address", to.address->str());
  if (!verdict.rule.empty()) event.fields.emplace_back("rule", verdict.rule);
  journal::Event general{"connection",
                         word + " connections to other hosts",
                         {{"host", "*"}, {"verdict", word}, {"reason", "too many hosts to list"}}};
  return {std::move(event), std::move(general), traffic, !verdict.allowed};
}

PendingEvent port_event(journal::Event event) {
  return {std::move(event), {"port", "other changes and refusals of ports"}};
}

bool FloodFilter::spend(const std::string& general) {
  std::size_t& spent = spent_[general];
  if (spent + kPeriodsToEarnAnEntry > kAllowance * kPeriodsToEarnAnEntry) return false;
  spent += kPeriodsToEarnAnEntry;
  return true;
}

std::optional<journal::Event> FloodFilter::add(const PendingEvent& pending) {
  const std::string& message = pending.event.message;
  std::size_t& written = written_[pending.general.message];
  const auto alike = written_.find(message);
  if (written < kMaxEntries && (alike == written_.end() || alike->second < kMaxAlikeEntries) &&
      spend(pending.general.message)) {
    ++written;
    ++written_[message];
    return with_traffic(pending.event, pending.traffic);
  }
  const bool has_room = summaries_.size() < kMaxSummaries || summaries_.contains(message);
  const journal::Event& event = has_room ? pending.event : pending.general;
  Summary& summary = summaries_[event.message];
  if (summary.count == 0) summary = {.event = event, .general = pending.general.message};
  ++summary.count;
  if (pending.traffic) {
    const Traffic before = summary.traffic.value_or(Traffic{});
    summary.traffic =
        Traffic{before.sent + pending.traffic->sent, before.received + pending.traffic->received};
  }
  return std::nullopt;
}

std::vector<journal::Event> FloodFilter::end_period(std::size_t periods) {
  for (auto& entry : spent_) entry.second -= std::min(entry.second, periods);
  periods_since_summaries_ += periods;
  const bool are_all_due = periods_since_summaries_ >= kPeriodsBetweenSummaries;
  if (are_all_due) periods_since_summaries_ = 0;
  std::vector<journal::Event> events;
  for (auto& [message, summary] : summaries_) {
    if (!spend(summary.general) && !are_all_due) continue;
    summary.event.message = fmt::format("{} ({} more)", message, summary.count);
    summary.event.fields.emplace_back("count", std::to_string(summary.count));
    events.push_back(with_traffic(std::move(summary.event), summary.traffic));
    summary.count = 0;
  }
  written_.clear();
  std::erase_if(summaries_, [](const auto& entry) { return entry.second.count == 0; });
  return events;
}

}  // namespace agentuser::gateway
