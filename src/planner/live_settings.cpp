#include "planner/live_settings.h"

#include <fmt/core.h>

#include "lib/base/agent_name.h"
#include "lib/settings/document.h"
#include "planner/address_filter.h"
#include "planner/apt_sources.h"
#include "planner/bridge_plan.h"
#include "planner/owner_view.h"
#include "planner/permit.h"
#include "planner/providers.h"
#include "planner/sandbox_start.h"

namespace agentuser::planner {
namespace {

using Environment = std::map<std::string, std::string>;

GatewayConfig gateway_config_of(const settings::NetworkSettings& network,
                                const OwnerPolicy& policy) {
  GatewayConfig config{.allowlist = network.mode != NetworkMode::kInternet,
                       .ask = network.mode == NetworkMode::kAsk,
                       .allow = network.allow,
                       .deny = network.deny,
                       .local_allow = policy.ceiling.local_allow,
                       .reserved_ports = policy.ceiling.reserved_ports,
                       .upstream_proxy = policy.policy.upstream_proxy,
                       .port_range = policy.ceiling.ports};
  config.deny.insert(config.deny.end(), policy.ceiling.deny.begin(), policy.ceiling.deny.end());
  if (network.publish) {
    config.publish.emplace();
    for (const auto& port : *network.publish)
      config.publish->emplace_back(port.outside, port.inside);
  }
  return config;
}

Environment login_variables(const AgentFacts& agent, const settings::Settings& settings,
                            Environment variables) {
  const AgentName name(agent.name);
  variables.insert({{"SHELL", "/bin/bash"}, {"GIT_CONFIG_SYSTEM", "/etc/gitconfig"}});
  // Otherwise `git status` would give the agent an index of its own, which then hides the owner's
  // commits.
  if (settings.share == ShareMode::kReview) variables["GIT_OPTIONAL_LOCKS"] = "0";
  for (const auto& [variable, value] : settings.env) variables[variable] = value;
  variables["HOME"] = name.home();
  variables["USER"] = variables["LOGNAME"] = name.user();
  variables["XDG_RUNTIME_DIR"] = "/run/user/" + std::to_string(agent.uid);
  variables["AGENTUSER_NAME"] = name.str();
  variables["AGENTUSER_PROJECT"] = agent.trees.at(0).path;
  // The presets' hooks name the program by this, since they cannot know where it is installed.
  variables["AGENTUSER_PROMPT_HOOK"] = kPromptHookProgram;
  return variables;
}

std::string expiry_notice(const AgentFacts& agent, const settings::Ceiling& ceiling) {
  constexpr std::chrono::days kWarning{7};
  const auto expiry =
      expiry_of(agent.created, settings::settings_from_json(agent.granted), ceiling.lifetime);
  if (!expiry || *expiry - current_time() > kWarning) return "";
  return fmt::format(
      "agentuser: {} expires at {}; its home is then deleted, and the project is kept\n",
      agent.name, format_time(*expiry));
}

SandboxStart start_of(const LiveRequest& request, const settings::Settings& settings,
                      const OwnerPolicy& policy) {
  const OwnerTools tools = request.tools ? read_owner_tools(*request.tools) : OwnerTools();
  SandboxStart start;
  if (request.started) {
    start = parse_sandbox_start(*request.started);
  } else {
    start = {.settings = settings::settings_to_json(settings),
             .expose_roots = policy.ceiling.expose_roots,
             .exposed = request.agent.exposed,
             .environment = tools.environment,
             .system_expose = policy.policy.system_expose,
             .remotes = tools.remotes,
             .sign_in_addresses = tools.sign_in_addresses};
    start.exposed.insert(start.exposed.end(), tools.expose.begin(), tools.expose.end());
    start.environment["PATH"] = join(tools.path, ":");
  }
  // Of the owner's tools, only what the gateway needs can change without a restart.
  if (request.tools) {
    start.hosts = tools.hosts;
    start.providers = tools.providers;
    start.authorities = tools.authorities.empty() ? std::nullopt : std::optional(tools.authorities);
  }
  return start;
}

}  // namespace

LivePlan plan_live(const LiveRequest& request) {
  const AgentFacts& agent = request.agent;
  const OwnerPolicy policy = policy_for(agent);
  const settings::Settings settings = effective_settings(agent, policy);
  const SandboxStart start = start_of(request, settings, policy);
  const Environment providers = start.providers.value_or(Environment());
  LivePlan plan{
      .started = {public_json(start)},
      .must_restart = must_restart(start, settings, policy.ceiling) ||
                      shows_withdrawn_path(start, policy.policy.system_expose),
      .view_differs = view_differs(settings::settings_from_json(start.settings), settings),
      .variables = login_variables(agent, settings, start.environment),
      .notice = expiry_notice(agent, policy.ceiling)};
  if (request.local_presets)
    plan.key_routes =
        routes_to_providers(*request.local_presets, settings, providers, request.secrets);

  GatewayConfig rules = gateway_config_of(settings.network, policy);
  rules.preset_hosts = start.hosts;
  rules.authorities = start.authorities;
  // This follows the start, since a new level waits for the next.
  const RootLevel root = settings::settings_from_json(start.settings).root;
  if (root != RootLevel::kNone)
    std::ranges::copy(read_apt_hosts(), std::back_inserter(rules.preset_hosts));
  plan.variables["PATH"].insert(0, std::string(kRootPrograms) + ":");
  if (root == RootLevel::kContainers)
    plan.variables["PATH"].insert(0, std::string(kContainerPrograms) + ":");
  plan_bridge(agent.name, settings, start, rules, plan);
  if (request.started && request.tools && usable_git(settings).lends() &&
      start.remotes != read_owner_tools(*request.tools).remotes)
    plan.view_differs = true;
  if (has_gateway(settings.network.mode)) {
    plan.denied_ranges = gateway_denied_ranges(rules);
    plan.gateway = std::move(rules);
  } else if (settings.network.mode == NetworkMode::kHost) {
    plan.denied_ranges = host_mode_denied_ranges(rules.allow, rules.deny, rules.local_allow);
  }
  return plan;
}

}  // namespace agentuser::planner
