// Tells a command's operands apart, and refuses those that do not go together.
#pragma once

#include "cli/invocation.h"

namespace agentuser::cli {

/// Moves what CLI11 must not see from `arguments` to the invocation: the command after "--", or the
/// paths, since it would read a file called "[a,b]" as a list.
void take_trailing_operands(std::vector<std::string>& arguments, Invocation& invocation);
/// `command` is the command's own words, such as "agentuser secret set". Throws UsageError.
void settle_operands(Invocation& invocation, const std::string& command);

}  // namespace agentuser::cli
