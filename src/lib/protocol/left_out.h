// What a sandbox does not get of its owner's set-up. The members' names are public JSON keys.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "lib/base/fields.h"
#include "lib/base/text.h"

namespace agentuser::inline protocol {

struct LeftOut {
  /// Paths, variables, or settings written as "FILE: KEY".
  std::vector<std::string> items;
  /// A lower-case clause.
  std::string reason;
  /// A command or a short instruction that brings an item in.
  std::string remedy;

  bool operator==(const LeftOut&) const = default;
  AGENTUSER_FIELDS(items, reason, remedy)
};

/// Past this, a last item says that there are more.
inline constexpr std::size_t kMaxLeftOutItems = 200;

/// Adds `item` to the group with the same reason and remedy.
inline void leave_out(std::vector<LeftOut>& groups, const std::string& item,
                      const std::string& reason, const std::string& remedy) {
  constexpr std::size_t kLongestItem = 300;
  const LeftOut empty{{}, printable(reason), printable(remedy)};
  auto group = std::ranges::find_if(groups, [&](const LeftOut& known) {
    return known.reason == empty.reason && known.remedy == empty.remedy;
  });
  std::vector<std::string>& items =
      (group == groups.end() ? groups.emplace_back(empty) : *group).items;
  const std::string shown =
      items.size() < kMaxLeftOutItems ? printable(item.substr(0, kLongestItem)) : "(more)";
  if (std::ranges::count(items, shown) == 0) items.push_back(shown);
}

inline void leave_out(std::vector<LeftOut>& groups, const std::vector<LeftOut>& more) {
  for (const LeftOut& group : more) {
    for (const std::string& item : group.items) leave_out(groups, item, group.reason, group.remedy);
  }
}

}  // namespace agentuser::inline protocol
