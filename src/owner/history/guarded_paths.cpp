#include "owner/history/guarded_paths.h"

#include "lib/base/files.h"

namespace agentuser::owner::history {
namespace {

constexpr char kCoveredFact[] = "covered";
constexpr char kGuardedFact[] = "guarded";

std::set<std::string> load_paths(Store& store, const char* fact) {
  const std::vector<std::string> paths = unpack_paths(store.text(fact));
  return {paths.begin(), paths.end()};
}

void store_paths(Store& store, const char* fact, const std::set<std::string>& paths) {
  const std::string packed = pack_paths({paths.begin(), paths.end()});
  if (packed != store.text(fact)) store.set(fact, packed);
}

}  // namespace

GuardedPaths::GuardedPaths(Store& store)
    : store_(store),
      covered_(load_paths(store, kCoveredFact)),
      all_(load_paths(store, kGuardedFact)) {}

void GuardedPaths::add(const GuardsFindings& findings, bool is_first) {
  constexpr std::size_t kMostRemembered = 50'000;
  if (is_first || covered_.size() > kMostRemembered) covered_.clear();
  covered_.insert(findings.covered.begin(), findings.covered.end());
  // A path stays on this list, because a step may hold what the agent once wrote there.
  all_.insert(findings.covered.begin(), findings.covered.end());
  if (all_.size() < kMostRemembered) all_.insert(findings.watched.begin(), findings.watched.end());
  store_paths(store_, kCoveredFact, covered_);
  store_paths(store_, kGuardedFact, all_);
}

bool GuardedPaths::vouch_for(const std::string& path, const Version& version) const {
  if (version.by_agent || !version.exists()) return false;
  for (std::string above = path; above != "/"; above = parent_path(above)) {
    if (covered_.contains(above)) return true;
  }
  return false;
}

}  // namespace agentuser::owner::history
