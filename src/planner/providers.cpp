#include "planner/providers.h"

#include "lib/net/host_rule.h"
#include "lib/presets/preset.h"

namespace agentuser::planner {

std::vector<KeyRoute> routes_to_providers(const ConfigFiles& local_presets,
                                          const settings::Settings& settings,
                                          const std::map<std::string, std::string>& providers,
                                          const SecretHosts& stored) {
  std::map<std::string, std::string> addresses = settings.env;
  addresses.insert(providers.begin(), providers.end());
  std::vector<KeyRoute> routes = presets::key_routes_of(presets::load_presets(local_presets));
  for (KeyRoute& route : routes) {
    const std::string public_host = host_of(route);
    if (const auto address = addresses.find(route.base_url_variable); address != addresses.end()) {
      const net::BaseUrl url = net::parse_base_url(address->second).value_or(net::BaseUrl{});
      route.upstream = url.origin;
      route.base_url_path = url.path;
    }
    const auto key = stored.find(route.variable);
    if (key == stored.end() || settings.env.contains(route.base_url_variable)) continue;
    if (host_of(route) != (key->second.empty() ? public_host : key->second)) route.upstream.clear();
  }
  return routes;
}

std::string host_of(const KeyRoute& route) {
  return route.upstream.empty() ? "" : net::parse_web_server(route.upstream).host;
}

}  // namespace agentuser::planner
