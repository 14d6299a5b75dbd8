// What the kernel and systemd say about an agent now. The planner makes reports of it.
#pragma once

#include "root/agents/permit.h"

namespace agentuser::root::daemon {

AgentRow agent_row(const agents::Record& record, std::optional<Time> expires);
std::vector<Login> logins_of(const agents::Record& record);
/// Everything but `files`, which the caller may have newer.
ReportFacts report_facts(const agents::Record& record, const agents::AgentPermit& permit);

}  // namespace agentuser::root::daemon
