#include "planner/secrets.h"

#include <fmt/core.h>

#include "lib/net/host_rule.h"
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

/// Any other secret would reach the group's members, or work on every path of its host.
void require_model_key(const std::string& variable, const std::vector<KeyRoute>& routes) {
  std::vector<std::string> keys;
  for (const KeyRoute& route : routes) {
    if (!route.paths.model.empty()) keys.push_back(route.variable);
  }
  if (std::ranges::count(keys, variable) != 0) return;
  throw Error("a group can have only a key whose preset lists its model_paths, and not " + variable,
              "one of " + join(keys, ", "), ErrorKind::kInvalid);
}

void require_provider(const std::string& agent, const KeyRoute& route) {
  if (!route.upstream.empty()) return;
  throw Error(fmt::format("cannot tell where {} is to go: your {} cannot be read, is not a plain "
                          "http or https address, or takes another key",
                          route.variable, route.base_url_variable),
              fmt::format("agentuser secret set {} {} --host HOST", agent, route.variable),
              ErrorKind::kInvalid);
}

}  // namespace

std::vector<SecretRow> describe_secrets(const SecretsRequest& request) {
  const bool has_agent = !request.settings.is_null();
  const settings::Settings settings =
      has_agent ? settings::settings_from_json(request.settings) : settings::Settings();
  SecretUses stored = request.variables;
  // A key that is yet to be stored is bound to no host.
  if (request.are_new)
    std::erase_if(stored, [](const auto& secret) {
      return secret.second.url.empty() && secret.second.group.empty();
    });
  const std::vector<KeyRoute> routes = routes_to_providers(
      request.local_presets, settings,
      read_stored_tools(request.tools).value_or(OwnerTools()).providers, stored);
  std::vector<SecretRow> rows;
  for (const auto& [variable, use] : request.variables) {
    const auto route = std::ranges::find(routes, variable, &KeyRoute::variable);
    if (request.are_new) {
      settings::check_variable_name(variable);
      if (use.url.empty() && !use.header.empty())
        throw Error("--header needs --host", "add --host HOST", ErrorKind::kInvalid);
      if (!use.group.empty()) require_model_key(variable, routes);
      if (route == routes.end()) refuse_misspelt_key(request.name, variable, routes);
      if (route != routes.end() && has_agent)
        require_gateway(request.name, variable, settings.network.mode);
      if (route != routes.end()) require_provider(request.name, *route);
    }
    SecretRow& row = rows.emplace_back(SecretRow{variable, "environment"});
    if (route != routes.end()) {
      // Only an agent has a provider that the stored one could differ from.
      const std::string origin = has_agent || request.are_new ? route->upstream : use.origin;
      row = {variable, "gateway", origin.empty() ? "" : net::parse_web_server(origin).host, origin,
             route->base_url_variable};
    }
    if (use.is_for_all) row.all = true;
    if (!use.group.empty()) {
      row.kind = "gateway";
      row.group = use.group;
    }
  }
  return rows;
}

}  // namespace agentuser::planner
