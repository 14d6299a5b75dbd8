#include "owner/git/ignore_rules.h"

#include "lib/base/capture.h"

namespace agentuser::owner::git {

std::vector<std::string> ignore_patterns_in(std::string_view text) {
  constexpr std::size_t kMostPatterns = 2000;
  constexpr std::size_t kLongestPattern = 1024;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> patterns;
  for (std::string& line : split(text, '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    if (line.empty() || line.starts_with('#') || line.size() > kLongestPattern) continue;
    if (patterns.size() < kMostPatterns) patterns.push_back(std::move(line));
  }
  return patterns;
}

std::vector<std::string> global_ignore_patterns(const std::string& home) {
  std::vector<std::string> patterns;
  run_and_log([&] {
    const Output named = run({.arguments = {"/usr/bin/git", "-C", "/", "config", "--global",
                                            "--includes", "--path", "core.excludesFile"},
                              .environment = {"HOME=" + home}},
                             {}, std::chrono::seconds(5));
    const std::string file =
        named.status == 0 ? std::string(trim(named.out)) : home + "/.config/git/ignore";
    patterns = ignore_patterns_in(read_file_if_present(file).value_or(""));
  });
  return patterns;
}

const tree::PathPatterns& IgnoreRules::patterns_of(const std::string& file) {
  // A walk is done with a directory once it has left it, so forgetting costs little.
  constexpr std::size_t kMostRemembered = 20'000;
  if (const auto known = files_.find(file); known != files_.end()) return known->second;
  if (patterns_read_ > kMostRemembered) {
    files_.clear();
    patterns_read_ = 0;
  }
  const std::vector<std::string> patterns = reader_(file);
  patterns_read_ += patterns.size() + 1;
  return files_.emplace(file, patterns).first->second;
}

bool IgnoreRules::ignores(const std::string& relative, bool directory) {
  for (std::size_t end = relative.size(); end > 0;) {
    const std::size_t slash = relative.rfind('/', end - 1);
    const std::size_t start = slash == std::string::npos ? 0 : slash + 1;
    const auto verdict = patterns_of(relative.substr(0, start) + ".gitignore")
                             .match(relative.c_str() + start, directory);
    if (verdict) return *verdict;
    end = start == 0 ? 0 : slash;
  }
  const auto verdict = patterns_of(".git/info/exclude").match(relative.c_str(), directory);
  return verdict ? *verdict : global_.match(relative.c_str(), directory).value_or(false);
}

}  // namespace agentuser::owner::git
