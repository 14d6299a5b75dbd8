#include "owner/settings/setting_rules.h"

#include "lib/presets/preset.h"

namespace agentuser::owner::settings {

SettingRules::SettingRules(const ConfigFiles& local, const std::string& built_in) {
  // The built-in lists have a directory of their own, since an administrator's preset replaces
  // none.
  std::vector<presets::Preset> all = presets::load_presets({}, built_in + "/project");
  for (const ConfigFile& file : local) {
    // The guard must start even so. Every login reports a preset that cannot be read.
    run_and_log([&] { all.push_back(presets::parse_preset("", file.text.bytes, file.path)); });
  }
  const auto gather = [&](std::vector<std::string> presets::ProjectFiles::*list) {
    std::vector<std::string> items;
    for (const presets::Preset& preset : all)
      items.insert(items.end(), (preset.project.*list).begin(), (preset.project.*list).end());
    return items;
  };
  const auto compile = [&](const std::vector<std::string>& patterns) {
    patterns_.insert(patterns_.end(), patterns.begin(), patterns.end());
    return tree::PathPatterns(patterns);
  };
  runs_ = compile(gather(&presets::ProjectFiles::runs));
  front_matter_ = compile(gather(&presets::ProjectFiles::front_matter));
  saved_ = compile(gather(&presets::ProjectFiles::saved));
  keys_ = gather(&presets::ProjectFiles::keys);

  std::vector<std::string> directories;
  for (const std::string& pattern : patterns_) {
    for (auto above = parent_path(pattern); above.find_first_not_of("*./") != above.npos;
         above = parent_path(above)) {
      directories.push_back(above);
    }
  }
  directories_ = tree::PathPatterns(directories);
}

SettingKind SettingRules::kind_of(const char* relative) const {
  if (saved_.match(relative, false)) return SettingKind::kSaved;
  if (runs_.match(relative, false)) return SettingKind::kRunsPrograms;
  return front_matter_.match(relative, false) ? SettingKind::kByFrontMatter : SettingKind::kNone;
}

bool SettingRules::is_setting_directory(const char* relative) const {
  return directories_.match(relative, true).has_value();
}

// This errs towards yes, and so needs no YAML parser that agrees with each tool's.
bool SettingRules::has_program_key(std::string_view markdown) const {
  const std::size_t start = markdown.find("---");
  if (start == markdown.npos || markdown.find_first_not_of("\xef\xbb\xbf \t\r\n") != start)
    return false;
  const std::size_t end =
      std::min(markdown.find("\n---\n", start), markdown.find("\n---\r\n", start));
  const std::string_view front = markdown.substr(0, end);
  // An escape or an anchor can spell a key in another way.
  for (const char* disguise : {"\\x", "\\u", "\\U", "\\\n", "\\\r", ": &", "- &", "\n? "}) {
    if (front.find(disguise) != front.npos) return true;
  }
  return std::ranges::any_of(keys_, [&](const std::string& key) {
    for (std::size_t at = front.find(key); at != front.npos; at = front.find(key, at + 1)) {
      const std::size_t next = front.find_first_not_of("\"' \t\r\n", at + key.size());
      if (next != front.npos && front[next] == ':') return true;
    }
    return false;
  });
}

}  // namespace agentuser::owner::settings
