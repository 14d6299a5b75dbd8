// What passes between the owner's configuration of a repository and the agent's copy of it.
#pragma once

#include "owner/git/git_files.h"

namespace agentuser::owner::git {

/// The agent's configuration, with each key that the owner has changed since `base` as they have
/// it.
GitConfig merge_owners_changes(const GitConfig& base, const GitConfig& owners, GitConfig agents);

/// The branch tracking that the agent has set or removed, among the owner's remotes. A setting with
/// no value is one to remove. Nothing else of the agent's ever passes.
GitConfig tracking_changes(const GitConfig& owners, const GitConfig& agents);
/// Has git make those changes to the text, which keeps its comments.
std::string with_changes(const std::string& text, const GitConfig& changes);

}  // namespace agentuser::owner::git
