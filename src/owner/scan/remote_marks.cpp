#include "owner/scan/remote_marks.h"

#include "lib/base/wildcards.h"
#include "lib/protocol/bridge.h"
#include "owner/scan/aside.h"

namespace agentuser::owner::scan {
namespace {

/// A URL without a colon is a path, for which nothing is lent.
std::set<RemoteMarks::Use> unmarked_uses(const std::string& path, const git::GitConfig& config) {
  std::set<std::string> marked;
  for (const auto& [key, value] : config) {
    if (key == kAgentsRemoteKey) marked.insert(value.value_or(""));
  }
  std::set<RemoteMarks::Use> uses;
  for (const auto& [key, value] : config) {
    const std::string url = value.value_or("");
    if (url.find(':') != url.npos && !marked.contains(url) &&
        matches_any(key, std::array{"remote.*url", "submodule.*.url"})) {
      uses.insert({path, key, url});
    }
  }
  return uses;
}

}  // namespace

void RemoteMarks::notice(const std::string& path, const git::GitConfig& config, Author author,
                         bool is_contested) {
  for (const Use& use : unmarked_uses(path, config)) {
    if (owners_.contains(use)) continue;
    // The agent's URL stays the agent's if the owner moves the repository or renames the remote.
    if (author == Author::kOwner && !agents_urls_.contains(std::get<2>(use))) {
      (is_contested ? contested_ : owners_).insert(use);
    } else {
      agents_urls_.insert(std::get<2>(use));
      unmarked_.insert(path);
    }
  }
}

void RemoteMarks::write(ScanContext& context) {
  for (const Use& use : std::exchange(contested_, {})) {
    if (!agents_urls_.contains(std::get<2>(use))) owners_.insert(use);
  }
  agents_urls_.clear();
  for (const std::string& path : std::exchange(unmarked_, {})) {
    const auto file = context.trees.open_file(path);
    if (!file || !file->is_regular()) continue;
    const auto text = git::read_control_file(*file);
    auto config = text ? git::parse_git_config(*text) : std::nullopt;
    if (!config) {
      move_aside(context, path, git::format_git_config({{"core.repositoryformatversion", "0"}}));
      continue;
    }
    std::set<std::string> urls;
    for (const Use& use : unmarked_uses(path, *config)) {
      if (!owners_.contains(use)) urls.insert(std::get<2>(use));
    }
    for (const std::string& url : urls) config->push_back({kAgentsRemoteKey, url});
    // The file is written anew, because the end of the agent's text could swallow an added line.
    if (!urls.empty()) replace_contents(context, path, git::format_git_config(*config));
  }
}

}  // namespace agentuser::owner::scan
