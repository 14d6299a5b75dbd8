#pragma once

#include <string>
#include <vector>

#include "discovery/survey.h"

namespace agentuser {

/// Call as the agent, inside the sandbox. A file that cannot be written is logged and passed over:
/// the home is the agent's to break, and that must not keep its owner out.
void write_home_files(const std::string& home, const std::vector<HomeFile>& files);

}  // namespace agentuser
