#include "lib/tree/patterns.h"

#include <fnmatch.h>

#include <cstring>

namespace agentuser::tree {
namespace {

bool glob_matches(const std::string& glob, const char* name) {
  return ::fnmatch(glob.c_str(), name, 0) == 0;
}

/// "**" stands for any run of names. Going back to the last one only keeps this polynomial.
bool segments_match(const std::vector<std::string>& globs, const std::vector<std::string>& names) {
  std::size_t glob = 0;
  std::size_t name = 0;
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  while (name < names.size()) {
    if (glob < globs.size() && globs[glob] == "**") {
      retry = {++glob, name};
    } else if (glob < globs.size() && glob_matches(globs[glob], names[name].c_str())) {
      ++glob;
      ++name;
    } else if (retry) {
      glob = retry->first;
      name = ++retry->second;
    } else {
      return false;
    }
  }
  return glob == globs.size();
}

}  // namespace

std::vector<std::string> patterns_in(const std::vector<SharedTree>& trees,
                                     std::vector<std::string> patterns) {
  for (std::string& pattern : patterns) {
    const std::size_t start = pattern.starts_with('!') ? 1 : 0;
    const auto tree = std::ranges::find_if(trees, [&](const SharedTree& each) {
      return std::string_view(pattern).substr(start).starts_with(each.path + "/");
    });
    if (tree != trees.end()) pattern.erase(start, tree->path.size());
  }
  return patterns;
}

PathPatterns::PathPatterns(const std::vector<std::string>& lines) {
  for (std::string_view line : lines) {
    while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
    if (line.starts_with('#')) continue;
    Pattern pattern;
    pattern.negated = line.starts_with('!');
    if (pattern.negated) line.remove_prefix(1);
    pattern.directories_only = line.ends_with('/');
    if (pattern.directories_only) line.remove_suffix(1);

    pattern.segments = split(line, '/');
    const bool anchored = pattern.segments.size() > 1;
    // git would match nothing with "./name", which is not what anybody means by it.
    std::erase_if(pattern.segments, [](const auto& part) { return part.empty() || part == "."; });
    if (pattern.segments.empty()) continue;
    if (pattern.segments.back() == "**") pattern.segments.emplace_back("*");
    if (!anchored) pattern.segments.insert(pattern.segments.begin(), "**");

    const std::string& last = pattern.segments.back();
    pattern.prefix = last.substr(0, last.find_first_of("*?[\\"));
    pattern.suffix = last.substr(last.find_last_of("*?]\\") + 1);
    for (const std::string& segment : pattern.segments) {
      if (segment.size() > pattern.literal.size() && segment.find_first_of("*?[\\") == segment.npos)
        pattern.literal = segment;
    }
    patterns_.push_back(std::move(pattern));
  }
  std::ranges::reverse(patterns_);
}

std::optional<bool> PathPatterns::match(const char* relative, bool directory) const {
  const char* slash = std::strrchr(relative, '/');
  const std::string_view name = slash == nullptr ? relative : slash + 1;
  for (const Pattern& pattern : patterns_) {
    if (pattern.directories_only && !directory) continue;
    if (!name.starts_with(pattern.prefix) || !name.ends_with(pattern.suffix)) continue;
    if (std::strstr(relative, pattern.literal.c_str()) == nullptr) continue;
    if (!glob_matches(pattern.segments.back(), name.data())) continue;
    if (segments_match(pattern.segments, split(relative, '/'))) return !pattern.negated;
  }
  return std::nullopt;
}

}  // namespace agentuser::tree
