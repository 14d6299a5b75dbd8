// A mark is the time since which the agent has had its own version of a path. Setting up a review
// copies nothing, so a conflict is detected by time: the owner's file changed after the start of
// the sandbox in which the agent first changed it.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "lib/base/fd.h"

namespace agentuser::owner::review {

class Marks {
 public:
  explicit Marks(const Fd& changes);

  /// Returns the mark of an entry among the agent's changes. `parent_mark` is that of its
  /// directory.
  [[nodiscard]] std::int64_t since(const std::string& path, std::int64_t parent_mark) const;

 private:
  std::unordered_map<std::string, std::int64_t> marks_;
  std::optional<std::int64_t> started_;
};

/// Dates the entries that have no mark, and forgets those that are gone. The sandbox is stopped.
void renew_marks(const Fd& changes);
/// Dates the entries that `make` adds from before it is called.
void mark_new_entries(const Fd& changes, const std::function<std::vector<std::string>()>& make);

}  // namespace agentuser::owner::review
