#include "cli/caller_variables.h"

#include <pwd.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "lib/base/files.h"
#include "lib/base/symlinks.h"
#include "lib/base/text.h"
#include "lib/presets/variables.h"
#include "lib/settings/values.h"

namespace agentuser::cli {
namespace {

/// fnm and the like put a symlink on PATH that goes when the shell does, so its target is recorded.
/// Only that one link is followed: the next may lie in a tree that an agent can write.
std::string past_short_lived_link(const std::string& entry) {
  if (!is_normal_path(entry)) return entry;
  std::string lasting = entry;
  resolve_path(entry, [&](const PathStep& step) {
    if (!step.is_symlink()) return true;
    const bool is_for_one_shell = is_within(step.path, "/run/user/" + std::to_string(::getuid())) ||
                                  parent_path(step.path).ends_with("_multishells");
    if (is_for_one_shell && step.target.starts_with('/'))
      lasting = std::string(step.target) + entry.substr(step.path.size());
    return false;
  });
  return lasting;
}

}  // namespace

Json recorded_environment() {
  std::map<std::string, std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    // An empty value would be taken for one that was held back.
    if (equals != text.npos && equals + 1 < text.size())
      all.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the command has one thread.
  if (const passwd* account = ::getpwuid(::getuid())) all.emplace("SHELL", account->pw_shell);
  if (all.contains("PATH")) {
    std::vector<std::string> entries = split(all.at("PATH"), ':');
    for (std::string& entry : entries) entry = past_short_lived_link(entry);
    all.at("PATH") = join(entries, ":");
  }
  for (auto& [name, value] : all) {
    if (value.size() > settings::kMaxVariableBytes && name != "PATH") value.clear();
  }
  return presets::variables_to_record(all);
}

}  // namespace agentuser::cli
