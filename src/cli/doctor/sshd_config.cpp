#include "cli/doctor/sshd_config.h"

#include <glob.h>

#include <algorithm>
#include <span>

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/text.h"

namespace agentuser::cli::doctor {
namespace {

/// sshd has the same limit.
constexpr int kDeepestInclude = 16;

enum class MatchScope { kGlobal, kAgents, kOthers };

/// Splits a line into words, up to a comment. Accepts "Keyword value", "Keyword=value" and quotes.
std::vector<std::string> config_words(std::string line) {
  line = trim(line);
  const auto after_keyword = line.find_first_not_of(" \t", line.find_first_of(" \t="));
  if (after_keyword != std::string::npos && line[after_keyword] == '=') line[after_keyword] = ' ';
  std::vector<std::string> found = words(line);
  const auto comment =
      std::ranges::find_if(found, [](const std::string& word) { return word.starts_with('#'); });
  found.erase(comment, found.end());
  for (auto& word : found) std::erase(word, '"');
  return found;
}

std::vector<std::string> expand_glob(const std::string& pattern) {
  glob_t matches{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), 0, nullptr, &matches) == 0) {
    for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) paths.emplace_back(path);
  }
  ::globfree(&matches);
  return paths;
}

MatchScope scope_of_match(const std::vector<std::string>& line) {
  const std::string criterion = line.size() > 1 ? to_lower(line[1]) : "";
  if (criterion == "all") return MatchScope::kGlobal;
  const bool for_agents = criterion == "group" && line.size() > 2 &&
                          std::ranges::count(split(line[2], ','), kAgentGroup) != 0;
  return for_agents ? MatchScope::kAgents : MatchScope::kOthers;
}

class SshdConfigReader {
 public:
  explicit SshdConfigReader(const std::string& path) : directory_(parent_path(path)) {
    read(path, MatchScope::kGlobal, 0);
    for (auto& [keyword, setting] : for_agents_) config_.settings[keyword] = std::move(setting);
  }

  SshdConfig take() { return std::move(config_); }

 private:
  /// `scope` is a copy, since a Match block ends with its file.
  void read(const std::string& path, MatchScope scope, int depth) {  // NOLINT(misc-no-recursion)
    std::string text;
    try {
      text = read_file(path);
    } catch (const Error&) {
      config_.unreadable_files.push_back(path);
    }
    int number = 0;
    for (const auto& raw : split(text, '\n')) {
      ++number;
      const auto line = config_words(raw);
      if (line.size() < 2) continue;
      const std::string keyword = to_lower(line[0]);
      if (keyword == "match") scope = scope_of_match(line);
      if (keyword == "match" || scope == MatchScope::kOthers) continue;
      if (keyword != "include") {
        auto& setting = (scope == MatchScope::kGlobal ? config_.settings : for_agents_)[keyword];
        if (setting.values.empty()) setting.location = path + ":" + std::to_string(number);
        setting.values.insert(setting.values.end(), line.begin() + 1, line.end());
        continue;
      }
      for (const auto& pattern : std::span(line).subspan(1)) {
        for (const auto& file :
             expand_glob(pattern.starts_with('/') ? pattern : join_path(directory_, pattern))) {
          if (depth < kDeepestInclude && ++files_ < kMostFiles) read(file, scope, depth + 1);
        }
      }
    }
  }

  /// Without this limit, files that include each other would be read exponentially often.
  static constexpr int kMostFiles = 1000;

  std::string directory_;
  SshdConfig config_;
  std::map<std::string, SshdSetting> for_agents_;
  int files_ = 0;
};

}  // namespace

const SshdSetting* SshdConfig::find(const std::string& keyword) const {
  const auto found = settings.find(keyword);
  return found == settings.end() ? nullptr : &found->second;
}

SshdConfig read_sshd_config(const std::string& path) { return SshdConfigReader(path).take(); }

}  // namespace agentuser::cli::doctor
