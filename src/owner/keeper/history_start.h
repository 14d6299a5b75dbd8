// What the keeper's thread and the job that takes the first copy both need to start a recorder.
#pragma once

#include "lib/protocol/keeper_state.h"
#include "lib/tree/trees.h"
#include "owner/history/guarded_paths.h"

namespace agentuser::owner::keeper {

/// `history.size` in bytes, or 0 if this agent has no history.
std::int64_t history_size(const KeeperConfig& config);
/// Throws if a tree is on a filesystem whose events do not say who made a change.
void require_known_authors(const tree::Trees& trees);
/// Only one process may compare a project with its store, since any other would lack its events.
/// Without `waits`, the result is empty if another has the lock.
Fd lock_for_keeper(const std::string& store_directory, bool waits);

history::GuardsFindings findings_of(const KeeperState& state);
/// One line, with the next step.
std::string describe_stop(const std::exception& error);

}  // namespace agentuser::owner::keeper
