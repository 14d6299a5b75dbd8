// The hooks of the repository that receives an agent's push. They are where a push is judged and
// passed on, and git shows the agent what they write to stderr.
#pragma once

#include <string>
#include <vector>

namespace agentuser::owner::bridge {

/// Where git-lfs keeps objects in a repository.
inline constexpr char kLfsObjects[] = "lfs/objects";

/// Refuses the whole push unless every update is allowed, and then uploads the LFS objects.
int run_pre_receive_hook();
/// Pushes one branch to the remote.
int run_update_hook(const std::string& ref, const std::string& from, const std::string& to);

/// What the hooks did, as outcomes and messages. The bridge logs them, because the journal may not
/// learn the unit of a process that ends at once.
std::vector<std::pair<std::string, std::string>> read_push_outcomes(const std::string& repository);

}  // namespace agentuser::owner::bridge
