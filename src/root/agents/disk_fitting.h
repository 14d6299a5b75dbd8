// Puts a permit's disk limit in force, which can mean copying the home. The sandbox is stopped.
#pragma once

#include "root/agents/permit.h"

namespace agentuser::root::agents {

void fit_disk(const AgentStore& store, const Record& record, const Permit& permit);
void fit_disk_for_start(const AgentStore& store, const Record& record, const Permit& permit);

}  // namespace agentuser::root::agents
