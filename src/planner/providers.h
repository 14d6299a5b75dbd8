// Sends each stored key to the provider that the owner's own program uses.
#pragma once

#include "lib/protocol/planner.h"
#include "lib/settings/settings.h"

namespace agentuser::planner {

/// The presets' routes, each changed to the address under [env] or else in `providers`, which is as
/// in OwnerTools. A route gets no upstream if its address cannot be used, or if its key is among
/// `stored` for another host. So a key never changes its provider unless its owner says so.
std::vector<KeyRoute> routes_to_providers(const ConfigFiles& local_presets,
                                          const settings::Settings& settings,
                                          const std::map<std::string, std::string>& providers,
                                          const SecretHosts& stored);

/// Empty if the route has no upstream.
std::string host_of(const KeyRoute& route);

}  // namespace agentuser::planner
