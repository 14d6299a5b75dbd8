#include "owner/git/packed_refs.h"

#include <algorithm>
#include <climits>

#include "lib/base/text.h"

namespace agentuser::owner::git {

bool is_object_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_ref_name(std::string_view name) {
  constexpr std::size_t kLongestName = 1024;
  constexpr std::size_t kMostParts = 32;
  const std::vector<std::string> parts = split(name, '/');
  return name.size() <= kLongestName && name.starts_with("refs/") && parts.size() <= kMostParts &&
         std::ranges::none_of(name, [](unsigned char byte) { return byte <= ' '; }) &&
         std::ranges::none_of(parts, [](const std::string& part) {
           return part.empty() || part.size() > NAME_MAX || part[0] == '.' ||
                  part.ends_with(".lock");
         });
}

std::optional<PackedRefs> parse_packed_refs(std::string_view text) {
  PackedRefs refs;
  std::vector<std::string> lines = split(text, '\n');
  if (!lines.back().empty()) return std::nullopt;
  lines.pop_back();
  for (const std::string_view line : lines) {
    if (line.data() == lines[0].data() && line.starts_with("# pack-refs with:")) continue;
    // Such a line gives the commit that the tag above it leads to.
    if (!refs.empty() && line.starts_with('^') && is_object_id(line.substr(1))) continue;
    const std::size_t space = line.find(' ');
    const std::string_view name = line.substr(space + 1);
    if (!is_object_id(line.substr(0, space)) || !is_ref_name(name) ||
        !refs.emplace(name, line.substr(0, space)).second) {
      return std::nullopt;
    }
  }
  return refs;
}

std::string without_packed_refs(std::string_view text, const std::set<std::string>& names) {
  std::string kept;
  bool is_dropped = false;
  for (const std::string& line : split(text, '\n')) {
    if (!line.starts_with('^')) is_dropped = names.contains(line.substr(line.find(' ') + 1));
    if (!is_dropped && !line.empty()) kept.append(line).append(1, '\n');
  }
  return kept;
}

}  // namespace agentuser::owner::git
