#include "owner/git/config_merge.h"

#include <algorithm>
#include <set>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "owner/git/scratch_repository.h"

namespace agentuser::owner::git {
namespace {

using Values = std::vector<std::optional<std::string>>;

class ValuesByKey {
 public:
  explicit ValuesByKey(const GitConfig& config) {
    for (const GitSetting& setting : config) values_[setting.key].push_back(setting.value);
  }
  [[nodiscard]] Values all(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? Values() : found->second;
  }
  /// Empty unless the key has exactly one value.
  [[nodiscard]] std::string only(const std::string& key) const {
    const Values values = all(key);
    return values.size() == 1 ? values[0].value_or("") : "";
  }
  [[nodiscard]] bool has_remote(const std::string& name) const {
    return values_.contains("remote." + name + ".url");
  }

 private:
  std::map<std::string, Values> values_;
};

bool is_plain_name(const std::string& name) {
  constexpr std::size_t kLongestName = 300;
  return !name.empty() && name.size() <= kLongestName && is_printable(name) &&
         name.find_first_of(" ~^:?*[\\") == name.npos;
}

}  // namespace

GitConfig merge_owners_changes(const GitConfig& base, const GitConfig& owners, GitConfig agents) {
  const ValuesByKey before(base);
  const ValuesByKey after(owners);
  const auto has_changed = [&](const GitSetting& setting) {
    return before.all(setting.key) != after.all(setting.key);
  };
  std::erase_if(agents, has_changed);
  std::ranges::copy_if(owners, std::back_inserter(agents), has_changed);
  return agents;
}

GitConfig tracking_changes(const GitConfig& owners, const GitConfig& agents) {
  // Each change takes a run of git, and the agent can ask again for the rest.
  constexpr std::size_t kMostChanges = 16;
  // The agent must not be able to make the owner's file too large to judge.
  constexpr std::size_t kMostSettings = 2000;
  const ValuesByKey theirs(owners);
  const ValuesByKey ours(agents);
  std::set<std::string> sections;
  for (const GitConfig* config : {&owners, &agents}) {
    for (const GitSetting& setting : *config) {
      if (setting.key.starts_with("branch.") && setting.key.ends_with(".remote"))
        sections.insert(setting.key.substr(0, setting.key.rfind('.')));
    }
  }
  GitConfig changes;
  for (const std::string& section : sections) {
    if (changes.size() >= kMostChanges) break;
    const std::string remote = section + ".remote";
    const std::string merge = section + ".merge";
    if (section == "branch" || !is_plain_name(section)) continue;
    if (ours.all(remote) == theirs.all(remote) && ours.all(merge) == theirs.all(merge)) continue;
    if (ours.all(remote).empty() && ours.all(merge).empty()) {
      // `git remote remove` takes the tracking with it, and that is the agent's own affair.
      if (!ours.has_remote(theirs.only(remote)) || theirs.only(merge).empty()) continue;
      changes.insert(changes.end(), {{remote, std::nullopt}, {merge, std::nullopt}});
    } else if (theirs.has_remote(ours.only(remote)) && is_inert({remote, ours.only(remote)}) &&
               ours.only(merge).starts_with("refs/") && is_plain_name(ours.only(merge)) &&
               owners.size() < kMostSettings) {
      changes.insert(changes.end(), {{remote, ours.only(remote)}, {merge, ours.only(merge)}});
    }
  }
  return changes;
}

std::string with_changes(const std::string& text, const GitConfig& changes) {
  const ScratchRepository git;
  const std::string file = git.path_of("draft");
  git.write("draft", text);
  for (const auto& [key, value] : changes) {
    std::vector<std::string> arguments{
        "config", "--file", file, value ? "--replace-all" : "--unset-all", "--", key};
    if (value) arguments.push_back(*value);
    git.run(std::move(arguments));
  }
  return read_file(file);
}

}  // namespace agentuser::owner::git
