// Commits of an agent's that `undo` or `apply --branch` has put on a ref. Those commands write as
// the owner, so without this list the guard would take the commits for the owner's own.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace agentuser::owner::history {

/// Call it before the ref is written. The list keeps the last 50,000.
void note_agents_commits(const std::string& store_directory, const std::vector<std::string>& ids);
std::set<std::string> noted_agents_commits(const std::string& store_directory);

}  // namespace agentuser::owner::history
