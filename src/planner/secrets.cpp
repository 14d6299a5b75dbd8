#include "planner/secrets.h"

#include <fmt/core.h>

#include "lib/settings/document.h"
#include "planner/owner_view.h"
#include "planner/providers.h"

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

void require_provider(const std::string& agent, const KeyRoute& route) {
  if (!route.upstream.empty()) return;
  throw Error(
      fmt::format("cannot tell where {} is to go: your {} cannot be read, is not a plain "
                  "http or https address, or takes another key",
                  route.variable, route.base_url_variable),
      fmt::format("agentuser modify {} --set env.{}=https://HOST", agent, route.base_url_variable),
      ErrorKind::kInvalid);
}

}  // namespace

std::vector<SecretRow> describe_secrets(const SecretsRequest& request) {
  const settings::Settings settings = settings::settings_from_json(request.settings);
  const std::vector<KeyRoute> routes =
      routes_to_providers(request.local_presets, settings,
                          read_stored_tools(request.tools).value_or(OwnerTools()).providers,
                          request.are_new ? SecretHosts() : request.variables);
  std::vector<SecretRow> rows;
  for (const auto& secret : request.variables) {
    const std::string& variable = secret.first;
    if (request.are_new) settings::check_variable_name(variable);
    const auto route = std::ranges::find(routes, variable, &KeyRoute::variable);
    if (route == routes.end()) {
      if (request.are_new) refuse_misspelt_key(request.name, variable, routes);
      rows.push_back({variable, "environment"});
      continue;
    }
    if (request.are_new) {
      require_gateway(request.name, variable, settings.network.mode);
      require_provider(request.name, *route);
    }
    rows.push_back({variable, "gateway", host_of(*route)});
  }
  return rows;
}

}  // namespace agentuser::planner
