// Which files of a project an editor or an agent starts programs from, by the presets' lists.
#pragma once

#include "lib/tree/patterns.h"

namespace agentuser::owner::settings {

enum class SettingKind {
  kNone,
  /// It counts only if has_program_key() says so of its contents.
  kByFrontMatter,
  kRunsPrograms,
  /// As kRunsPrograms, and the agent's own program saves it.
  kSaved,
};

class SettingRules {
 public:
  /// A preset in `local` adds to the built-in one of its name, so that none can lose a protection.
  explicit SettingRules(const ConfigFiles& local, const std::string& built_in = kBuiltInPresets);

  /// `relative` is a path from the top of a tree.
  [[nodiscard]] SettingKind kind_of(const char* relative) const;
  /// Whether such files lie below this path, so that a symlink there would bring them with it.
  [[nodiscard]] bool is_setting_directory(const char* relative) const;
  [[nodiscard]] bool has_program_key(std::string_view markdown) const;
  [[nodiscard]] const std::vector<std::string>& patterns() const { return patterns_; }

 private:
  std::vector<std::string> patterns_;
  std::vector<std::string> keys_;
  tree::PathPatterns runs_{{}};
  tree::PathPatterns front_matter_{{}};
  tree::PathPatterns saved_{{}};
  tree::PathPatterns directories_{{}};
};

}  // namespace agentuser::owner::settings
