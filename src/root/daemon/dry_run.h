// What `--dry-run` shows of a sandbox.
#pragma once

#include "root/agents/proposal.h"

namespace agentuser::root::daemon {

DryRunPlan dry_run_plan(const agents::Proposal& proposal);

}  // namespace agentuser::root::daemon
