// Deciding what a `create` or a `modify` comes to. Nothing here changes anything.
#pragma once

#include "root/agents/permit.h"

namespace agentuser::root::agents {

struct Proposal {
  Record record;
  ProposedSettings settings;
  AgentPermit permit;
  /// An OwnerTools.
  FoundTools found;
};

/// `base` with the change applied and checked. `project` is empty unless the trees are to be chosen
/// afresh.
Proposal propose(Record base, const Identity& owner, const SettingsChange& change,
                 const std::string& project, const std::vector<OtherTree>& others);

/// Whether one of `now` that is not in `before` overlaps the proposal, which must then be made
/// again.
bool is_outdated(const Proposal& proposal, const std::vector<OtherTree>& before,
                 const std::vector<OtherTree>& now);

}  // namespace agentuser::root::agents
