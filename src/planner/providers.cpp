#include "planner/providers.h"

#include "lib/net/host_rule.h"
#include "lib/presets/preset.h"

namespace agentuser::planner {

std::vector<KeyRoute> routes_to_providers(const ConfigFiles& local_presets,
                                          const settings::Settings& settings,
                                          const std::map<std::string, std::string>& providers) {
  std::map<std::string, std::string> addresses = settings.env;
  addresses.insert(providers.begin(), providers.end());
  std::vector<KeyRoute> routes = presets::key_routes_of(presets::load_presets(local_presets));
  for (KeyRoute& route : routes) {
    const auto address = addresses.find(route.base_url_variable);
    if (address == addresses.end()) continue;
    const net::BaseUrl url = net::parse_base_url(address->second).value_or(net::BaseUrl{});
    route.upstream = url.origin;
    route.base_url_path = url.path;
  }
  return routes;
}

}  // namespace agentuser::planner
