// The file in which git keeps the refs that have no file of their own.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace agentuser::owner::git {

inline constexpr char kPackedRefsFile[] = "packed-refs";

bool is_object_id(std::string_view text);
/// Whether it is a name such as "refs/heads/main", and safe to use as a relative path.
bool is_ref_name(std::string_view name);

/// Ids by name.
using PackedRefs = std::map<std::string, std::string>;

/// Returns nothing if a line is not one that git writes.
std::optional<PackedRefs> parse_packed_refs(std::string_view text);
std::string without_packed_refs(std::string_view text, const std::set<std::string>& names);

}  // namespace agentuser::owner::git
