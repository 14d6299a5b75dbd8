// Takes one party's edit out of a file that the other has edited since. git does the merging, in a
// repository of our own.
#pragma once

#include "owner/history/store.h"

namespace agentuser::owner::history {

/// Whether the path may be git's index.
bool is_index(const std::string& path);
/// Whether the change leaves what is staged as it was.
bool only_refreshes_index(Store& store, const Change& change);

/// Returns the contents of `current` with the change from `base` to `target` made in them, or
/// nothing if the two overlap or are not text. An index is merged by its entries.
std::optional<std::int64_t> merge_contents(Store& store, const std::string& path,
                                           std::int64_t current, std::int64_t base,
                                           std::int64_t target);

}  // namespace agentuser::owner::history
