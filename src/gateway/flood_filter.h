// Keeps a busy or hostile sandbox from filling the journal, and loses no count in doing so.
#pragma once

#include <cstddef>
#include <map>

#include "gateway/access.h"
#include "lib/journal/events.h"

namespace agentuser::gateway {

struct Traffic {
  /// From the sandbox, and to it.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

/// Something to log, before it is known whether it gets an entry of its own.
struct Occurrence {
  /// Occurrences are alike if these have the same message.
  journal::Event event;
  /// Stands for it when there are too many unlike ones to tell apart.
  journal::Event general;
  std::optional<Traffic> traffic;
};

Occurrence connection_occurrence(const Destination& to, const Verdict& verdict, Traffic traffic);
Occurrence port_occurrence(journal::Event event);

/// Works in periods, which the caller ends.
class FloodFilter {
 public:
  /// In one period, and for each general event: allowed connections cannot crowd out denials.
  static constexpr std::size_t kMaxEntries = 100;
  static constexpr std::size_t kMaxAlikeEntries = 10;
  static constexpr std::size_t kMaxSummaries = 32;

  /// The entry to write now, or none if it is kept for a summary.
  std::optional<journal::Event> add(const Occurrence& occurrence);
  /// The summaries, each with a count.
  std::vector<journal::Event> end_period();

 private:
  struct Summary {
    journal::Event event;
    std::optional<Traffic> traffic;
    std::uint64_t count = 0;
  };

  std::map<std::string, std::size_t> written_;
  std::map<std::string, Summary> summaries_;
};

}  // namespace agentuser::gateway
