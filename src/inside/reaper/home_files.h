#pragma once

#include "lib/protocol/owner_tools.h"

namespace agentuser::inside::reaper {

/// Call as the agent, inside the sandbox. A file that cannot be written is logged and passed over:
/// the home is the agent's to break, and that must not keep its owner out.
void write_home_files(const std::string& home, const std::vector<HomeFile>& files);

}  // namespace agentuser::inside::reaper
