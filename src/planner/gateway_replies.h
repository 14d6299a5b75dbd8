// Reads what a gateway told the daemon. The agent chose the hosts and ports in it.
#pragma once

#include "lib/protocol/planner.h"
#include "lib/protocol/reports.h"

namespace agentuser::planner {

std::vector<PublishedPort> read_ports(const Opaque& reply);
std::vector<OpenConnections> read_connections(const Opaque& reply);
std::vector<Question> read_questions(const QuestionsRequest& request);

}  // namespace agentuser::planner
