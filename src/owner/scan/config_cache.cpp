#include "owner/scan/config_cache.h"

namespace agentuser::owner::scan {
namespace {

constexpr std::size_t kLargestCachedText = 64U << 10U;
constexpr std::size_t kLargestCache = 16U << 20U;

}  // namespace

std::optional<git::GitConfig> ConfigCache::parse(const std::string& text) {
  if (const auto found = parsed_.find(text); found != parsed_.end()) return found->second;
  auto config = git::parse_git_config(text);
  if (config) remember(text, *config);
  return config;
}

void ConfigCache::prepare(const std::set<std::string>& texts) {
  std::vector<std::string> unknown;
  for (const std::string& text : texts) {
    if (text.size() <= kLargestCachedText && text.starts_with('[') && !parsed_.contains(text))
      unknown.push_back(text);
  }
  auto configs = unknown.size() > 1 ? git::parse_git_configs(unknown) : std::nullopt;
  for (std::size_t index = 0; configs && index < unknown.size(); ++index)
    remember(unknown[index], std::move(configs->at(index)));
}

void ConfigCache::remember(const std::string& text, git::GitConfig config) {
  if (text.size() > kLargestCachedText) return;
  if (bytes_ > kLargestCache) {
    parsed_.clear();
    bytes_ = 0;
  }
  bytes_ += text.size();
  parsed_.emplace(text, std::move(config));
}

}  // namespace agentuser::owner::scan
