#pragma once

#include "cli/daemon_link.h"
#include "cli/invocation.h"
#include "cli/views/change_views.h"

namespace agentuser::cli {

/// Returns the typed paths relative to the top of the project. They are read as relative to
/// `current` if that is in the project, and otherwise to the top. An empty result means the whole
/// project.
std::vector<std::string> paths_in_project(const std::vector<std::string>& typed,
                                          const std::string& project, const std::string& current);

/// Prints the changes as the flags of `diff` ask. `patch_of` gets members of `changes`.
void print_changes(const Invocation& invocation, const std::vector<owner::review::Change>& changes,
                   const views::PatchSource& patch_of, const views::DiffSummary& summary = {});

/// How many changes of an agent in `review` wait for its owner. Empty if they cannot be read.
std::optional<std::size_t> count_waiting_changes(DaemonLink& daemon, const std::string& name);

/// Ends a `run --rm` in review mode: shows the changes and, on a terminal, asks what to do with
/// them. Returns false if some changes are left, so that the agent must not be destroyed.
bool review_before_destroy(DaemonLink& daemon, const std::string& name);

}  // namespace agentuser::cli
