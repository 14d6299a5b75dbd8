// Since when the agent has had its own version of each path. Setting up a review copies nothing, so
// a conflict is told by time: the owner's file changed after the start of the sandbox in which the
// agent first changed it.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "lib/base/fd.h"

namespace agentuser::owner::review {

class Marks {
 public:
  explicit Marks(const Fd& changes);

  /// For an entry among the agent's changes, in a directory whose own mark is `parents`.
  [[nodiscard]] std::int64_t since(const std::string& path, std::int64_t parents) const;

 private:
  std::unordered_map<std::string, std::int64_t> marks_;
  std::optional<std::int64_t> started_;
};

/// Dates the entries that have no mark, and forgets those that are gone. The sandbox is stopped.
void renew_marks(const Fd& changes);

}  // namespace agentuser::owner::review
