// Recognises common mistakes on a command line, and suggests what was meant.
#pragma once

#include "cli/invocation.h"

namespace agentuser::cli {

/// Returns the one of `commands` that other tools call `word`, or else the nearest in spelling.
std::string command_meant_by(const std::string& word, const std::vector<std::string>& commands);
/// Throws UsageError if NAME and what follows it are the wrong way round.
void refuse_swapped_operands(const Invocation& invocation, const std::string& command);

}  // namespace agentuser::cli
