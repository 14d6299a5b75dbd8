// Sends each stored key to the provider that the owner's own program uses.
#pragma once

#include "lib/protocol/config_files.h"
#include "lib/protocol/gateway.h"
#include "lib/settings/settings.h"

namespace agentuser::planner {

/// The presets' routes, each changed to the address under [env] or else in `providers`, which is as
/// in OwnerTools. A route whose address cannot be used gets no upstream, so that its key never goes
/// to the public provider by mistake.
std::vector<KeyRoute> routes_to_providers(const ConfigFiles& local_presets,
                                          const settings::Settings& settings,
                                          const std::map<std::string, std::string>& providers);

}  // namespace agentuser::planner
