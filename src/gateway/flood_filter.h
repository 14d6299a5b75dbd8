// Keeps a busy or hostile sandbox from filling the journal, and loses no count in doing so.
#pragma once

#include <cstddef>
#include <map>

#include "gateway/access.h"
#include "lib/journal/events.h"

namespace agentuser::gateway {

struct Traffic {
  /// Bytes sent by the sandbox, and bytes received by it.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

/// Something to log, before it is known whether it gets an entry of its own.
struct PendingEvent {
  /// Two events are alike if they have the same message.
  journal::Event event;
  /// This is counted in place of `event` when there are too many different events to list.
  journal::Event general;
  std::optional<Traffic> traffic;
  bool is_denial = false;
};

PendingEvent connection_event(const Destination& to, const Verdict& verdict, Traffic traffic);
PendingEvent port_event(journal::Event event);

/// Limits the entries of each period. The caller decides when a period ends.
class FloodFilter {
 public:
  /// The limits hold for one period. The first counts each general event separately, so that
  /// allowed connections cannot crowd out denials.
  static constexpr std::size_t kMaxEntries = 100;
  static constexpr std::size_t kMaxAlikeEntries = 10;
  static constexpr std::size_t kMaxSummaries = 32;
  /// A flood that goes on uses up an allowance of entries, which each general event has of its own.
  static constexpr std::size_t kAllowance = 2000;
  static constexpr std::size_t kPeriodsToEarnAnEntry = 3;
  /// Without an allowance, summaries are written only this seldom.
  static constexpr std::size_t kPeriodsBetweenSummaries = 60;

  /// The entry to write now, or none if it is kept for a summary.
  std::optional<journal::Event> add(const PendingEvent& pending);
  /// The summaries that are due, each with a count. `periods` have passed since the last call.
  std::vector<journal::Event> end_period(std::size_t periods = 1);
  [[nodiscard]] bool has_summaries() const { return !summaries_.empty(); }

 private:
  struct Summary {
    journal::Event event;
    std::optional<Traffic> traffic;
    std::uint64_t count = 0;
    std::string general;
  };

  bool spend(const std::string& general);

  /// How many periods it takes to earn back what each general event has spent.
  std::map<std::string, std::size_t> spent_;
  std::size_t periods_since_summaries_ = 0;
  std::map<std::string, std::size_t> written_;
  std::map<std::string, Summary> summaries_;
};

}  // namespace agentuser::gateway
