// Which secrets are keys that the gateway adds. The planner sees their names, and never their
// values.
#pragma once

#include "lib/protocol/planner.h"

namespace agentuser::planner {

std::vector<SecretRow> describe_secrets(const SecretsRequest& request);

}  // namespace agentuser::planner
