#include "owner/scan/remote_marks.h"

#include "lib/base/wildcards.h"
#include "lib/protocol/bridge.h"
#include "owner/scan/aside.h"

namespace agentuser::owner::scan {
namespace {

/// A URL without a colon is a path, for which nothing is lent.
std::set<std::string> unmarked_urls(const git::GitConfig& config) {
  std::set<std::string> urls;
  for (const git::GitSetting& setting : config) {
    if (setting.value.value_or("").find(':') != std::string::npos &&
        matches_any(setting.key, std::array{"remote.*url", "submodule.*.url"})) {
      urls.insert(setting.value.value_or(""));
    }
  }
  for (const git::GitSetting& setting : config) {
    if (setting.key == kAgentsRemoteKey) urls.erase(setting.value.value_or(""));
  }
  return urls;
}

}  // namespace

void RemoteMarks::notice(const std::string& path, const git::GitConfig& config, Author author,
                         bool is_contested) {
  for (const std::string& url : unmarked_urls(config)) {
    if (owners_urls_.contains(url)) continue;
    if (author == Author::kOwner && !agents_urls_.contains(url)) {
      (is_contested ? contested_urls_ : owners_urls_).insert(url);
    } else {
      agents_urls_.insert(url);
      unmarked_.insert(path);
    }
  }
}

void RemoteMarks::write(ScanContext& context) {
  for (const std::string& url : std::exchange(agents_urls_, {})) contested_urls_.erase(url);
  owners_urls_.merge(std::exchange(contested_urls_, {}));
  for (const std::string& path : std::exchange(unmarked_, {})) {
    const auto file = context.trees.open_file(path);
    if (!file || !file->is_regular()) continue;
    const auto text = git::read_control_file(*file);
    auto config = text ? git::parse_git_config(*text) : std::nullopt;
    if (!config) {
      move_aside(context, path, git::format_git_config({{"core.repositoryformatversion", "0"}}));
      continue;
    }
    const std::size_t size = config->size();
    for (const std::string& url : unmarked_urls(*config)) {
      if (!owners_urls_.contains(url)) config->push_back({kAgentsRemoteKey, url});
    }
    // The file is written anew, because the end of the agent's text could swallow an added line.
    if (config->size() != size) replace_contents(context, path, git::format_git_config(*config));
  }
}

}  // namespace agentuser::owner::scan
