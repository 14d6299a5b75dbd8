#include "root/agents/live_settings.h"

#include <fmt/core.h>

#include "lib/net/address_monitor.h"

namespace agentuser::root::agents {

void place_secrets(Secrets secrets, LivePlan& plan) {
  std::uint16_t next_port = kFirstKeyPort;
  for (const KeyRoute& route : plan.key_routes) {
    const std::uint16_t port = route.port != 0 ? route.port : next_port++;
    const auto key = secrets.extract(route.variable);
    if (key && plan.gateway && !route.upstream.empty()) {
      // The planner reads what owners write, so root itself keeps a group's key to its provider.
      const SecretUse& use = key.mapped().use;
      if (!use.group.empty() && (route.upstream != use.origin || !route.paths.is_strict)) continue;
      plan.gateway->keys.push_back({port, route.upstream, route.header, route.header_prefix,
                                    key.mapped().value, route.paths});
      plan.variables[route.variable] = kKeyPlaceholder;
      plan.variables[route.base_url_variable] =
          fmt::format("http://127.0.0.1:{}{}", port, route.base_url_path);
    }
  }
  for (auto& [variable, secret] : secrets) {
    if (!secret.is_key) plan.variables[variable] = std::move(secret.value);
  }
}

LiveSettings live_settings_of(const AgentPermit& permit, LivePlan plan, Secrets secrets) {
  if (plan.gateway) {
    // These decide whose log the gateway writes and who reaches its ports, so root names them.
    plan.gateway->agent = permit.facts.uid;
    plan.gateway->owner = permit.facts.owner.uid;
  }
  place_secrets(std::move(secrets), plan);
  LiveSettings live{permit.limits, permit.owner_limits, std::move(plan.gateway),
                    std::move(plan.denied_ranges)};

  std::string& environment = live.view[base_name(kEnvironmentFile)];
  for (const auto& [variable, value] : plan.variables)
    environment.append(variable).append("=").append(value).push_back('\0');
  live.view["notice"] = plan.notice;
  live.view["resolv.conf"] =
      permit.host_network ? read_file_if_present(net::kResolvConf).value_or("")
                          : fmt::format("nameserver {}\noptions attempts:3\n", kSandboxResolver);
  for (std::size_t number = 0; number < plan.git_files.size(); ++number)
    live.view["git-" + std::to_string(number)] = plan.git_files[number];
  live.bridge = std::move(plan.bridge);
  live.has_bridge = plan.has_bridge;
  live.facts = pack(permit.facts);
  return live;
}

}  // namespace agentuser::root::agents
