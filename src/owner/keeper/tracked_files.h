// Lets a read-only settings file or hook follow the agent's git, but only to contents that one of
// the owner's commits holds, or that the owner's file held before.
#pragma once

#include "owner/keeper/agent_requests.h"
#include "owner/scan/scan_context.h"

namespace agentuser::owner::keeper {

bool is_in_owners_commits(KeeperState& state, const std::string& path);
scan::Provenance provenance_of(KeeperState& state, const std::string& path,
                               const tree::Inode& file);
/// Writes or removes the file, and returns 0 or an errno value.
int change_for_git(const AgentRequest& request, scan::ScanContext& context);

}  // namespace agentuser::owner::keeper
