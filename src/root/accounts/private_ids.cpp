#include "root/accounts/private_ids.h"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/credentials.h"
#include "lib/base/error.h"
#include "lib/base/process.h"
#include "lib/base/text.h"
#include "lib/base/uid_range.h"

namespace agentuser::root::accounts {
namespace {

/// The first and the last id of each range that is in use, and that ends at `least` or later.
std::vector<std::pair<std::uint64_t, std::uint64_t>> ids_in_use(id_t least) {
  // getent does the listing, since the C library has one position in it for all threads.
  constexpr char kScript[] = R"({
    { getent passwd && getent group; } | cut -d: -f3 | sed 's/$/:1/'
    for file in /etc/subuid /etc/subgid; do [ ! -e $file ] || cut -d: -f2,3 $file; done
  } | awk -F: -v least="$1" '$1 + $2 > least { printf "%.0f %.0f\n", $1, $1 + $2 - 1 }')";
  const auto ends = words(
      run_checked({"/bin/bash", "-eo", "pipefail", "-c", kScript, "ids", std::to_string(least)}));
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (std::size_t at = 0; at + 1 < ends.size(); at += 2)
    ranges.emplace_back(std::stoull(ends[at]), std::stoull(ends[at + 1]));
  return ranges;
}

}  // namespace

id_t free_private_ids(id_t first, id_t last, const std::set<id_t>& taken) {
  // The range comes from the planner, which must not be able to name the system's own ids.
  if (!is_private_id_range(first, last))
    throw Error("the range of private ids is not valid", "agentuser doctor");
  auto used = ids_in_use(first);
  for (const id_t block : taken) used.emplace_back(block, block + kPrivateIds - 1);
  for (id_t block = first; block + kPrivateIds - 1 <= last; block += kPrivateIds) {
    const id_t end = block + kPrivateIds - 1;
    const auto overlaps = [&](const auto& ids) { return ids.first <= end && block <= ids.second; };
    // A directory that lists nobody may still know these two.
    if (std::ranges::none_of(used, overlaps) && !find_user(block) && !find_user(end)) return block;
  }
  throw Error(fmt::format("no 65,536 ids in a row are free from {} to {}", first, last),
              "destroy an agent that has root, or ask an administrator to widen "
              "accounts.root_id_range");
}

}  // namespace agentuser::root::accounts
