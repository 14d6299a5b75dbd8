#include "planner/secrets.h"

#include <fmt/core.h>

#include "lib/net/host_rule.h"
#include "lib/presets/preset.h"
#include "lib/settings/document.h"

namespace agentuser::planner {
namespace {

/// Under a mistyped name, a key would go into the sandbox.
void refuse_misspelt_key(const std::string& agent, const std::string& variable,
                         const std::vector<KeyRoute>& routes) {
  for (const KeyRoute& route : routes) {
    if (variable.starts_with(route.variable) ||
        edit_distance(to_lower(variable), to_lower(route.variable)) > 2)
      continue;
    throw Error(
        fmt::format(
            "{} looks like a misspelling of {}; under that name the agent could read the key",
            variable, route.variable),
        "agentuser secret set " + agent + " " + route.variable, ErrorKind::kInvalid);
  }
}

void require_gateway(const std::string& agent, const std::string& variable, NetworkMode mode) {
  if (has_gateway(mode)) return;
  throw Error(fmt::format("{} is added by the gateway, and the network mode '{}' has none",
                          variable, settings::name_of(mode)),
              "agentuser modify " + agent + " --network internet", ErrorKind::kInvalid);
}

}  // namespace

std::vector<SecretRow> describe_secrets(const SecretsRequest& request) {
  const std::vector<KeyRoute> routes =
      presets::key_routes_of(presets::load_presets(request.local_presets));
  std::vector<SecretRow> rows;
  for (const std::string& variable : request.variables) {
    if (request.settings) settings::check_variable_name(variable);
    const auto route = std::ranges::find(routes, variable, &KeyRoute::variable);
    if (route == routes.end()) {
      if (request.settings) refuse_misspelt_key(request.name, variable, routes);
      rows.push_back({variable, "environment"});
    } else {
      if (request.settings)
        require_gateway(request.name, variable,
                        settings::settings_from_json(*request.settings).network.mode);
      rows.push_back({variable, "gateway", net::parse_server_url(route->upstream, "https").host});
    }
  }
  return rows;
}

}  // namespace agentuser::planner
