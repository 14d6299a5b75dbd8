// Where an owner's history is kept, and what the keeper reports about it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/base/fields.h"

namespace agentuser::inline protocol {

/// Under the owner's home. No sandbox shows it.
inline constexpr char kHistoryDirectory[] = ".local/state/agentuser/history";

/// What `undo` could not take back.
struct HistoryGaps {
  /// Why nothing is being recorded, with the next step.
  std::optional<std::string> stopped;
  /// Some of the files whose contents are not stored.
  std::vector<std::string> unstored;

  bool operator==(const HistoryGaps&) const = default;
  AGENTUSER_FIELDS(stopped, unstored)
};

}  // namespace agentuser::inline protocol
