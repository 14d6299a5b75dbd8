// Sends each stored key to the provider that the owner's own program uses.
#pragma once

#include "lib/protocol/planner.h"
#include "lib/settings/settings.h"

namespace agentuser::planner {

/// The presets' routes, each changed to the address under [env] or else in `providers`, which is as
/// in OwnerTools. A route gets no upstream if its address cannot be used, or if its key is among
/// `stored` for another origin. So a key never changes its provider unless its owner says so.
/// A secret with a URL of its own goes there, by a route of its own if no preset knows it.
std::vector<KeyRoute> routes_to_providers(const ConfigFiles& local_presets,
                                          const settings::Settings& settings,
                                          const std::map<std::string, std::string>& providers,
                                          const SecretUses& stored);

}  // namespace agentuser::planner
