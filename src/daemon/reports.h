// The JSON that the daemon answers with.
#pragma once

#include <string>
#include <vector>

#include "agents/lifecycle.h"
#include "events/reader.h"

namespace agentuser {

Json list_row(const Record& record);
Json status_report(const Record& record);
/// The part of that which takes no look at the sandbox or the project.
Json brief_report(const Record& record);
/// What an agent can see and reach, after `create` or `modify`.
Json summary_report(const Outcome& outcome, bool with_plan);
Json sharing_report(const SharingReport& report);
Json log_report(const EventPage& page);
/// Why a rule that was just allowed may not have the effect that its owner expects.
std::vector<std::string> allow_warnings(const std::string& rule, const Terms& terms);

}  // namespace agentuser
