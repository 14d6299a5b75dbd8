#pragma once

#include "lib/protocol/json.h"

namespace agentuser::cli {

/// Returns the caller's variables as they are to be recorded. The value of an unknown one, or of
/// one that holds a credential, does not leave this process.
Json recorded_environment();

}  // namespace agentuser::cli
