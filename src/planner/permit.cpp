#include "planner/permit.h"

#include <unistd.h>

#include "lib/settings/document.h"
#include "planner/bridge_plan.h"

namespace agentuser::planner {
namespace {

void require_project_roots(const AgentFacts& agent, const settings::Ceiling& ceiling) {
  for (const SharedTree& tree : agent.trees) {
    if (!ceiling.project_roots || is_within_any(tree.path, *ceiling.project_roots)) continue;
    throw Error(tree.path + " is outside " + ceiling.source("project_roots"),
                "agentuser destroy " + agent.name, ErrorKind::kDenied);
  }
}

}  // namespace

OwnerPolicy policy_for(const AgentFacts& agent) {
  settings::Policy policy = settings::parse_policy(agent.policy);
  if (!policy.group_ceilings.empty() && !agent.groups) {
    throw Error("the policy spells the key \"groups\" with escapes", "write [groups.NAME.ceiling]",
                ErrorKind::kInvalid);
  }
  if (!agent.granted.is_null()) {
    for (const char* key : {"/share", "/expires", "/files/writable", "/files/expose"}) {
      const Json::json_pointer place(key);
      policy.defaults[place] = agent.granted.at(place);
    }
    settings::keep_granted_loans(policy, agent.granted);
  }
  settings::Ceiling ceiling =
      settings::ceiling_for(policy, agent.groups.value_or(std::vector<std::string>{}));
  const auto memory =
      static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return {std::move(policy), std::move(ceiling), {memory, agent.owner.home}};
}

settings::Settings effective_settings(const AgentFacts& agent, const OwnerPolicy& policy) {
  return settings::bind_settings(agent.document, policy.policy, policy.ceiling, policy.machine);
}

void require_enforceable(const settings::Settings& settings, const settings::Ceiling& ceiling,
                         const Enforceable& can) {
  const auto require = [&](Limit Limits::*limit, bool available, const std::string& key,
                           const std::string& need) {
    const Limit& own = settings.limits.*limit;
    const bool in_ceiling = (ceiling.limits.*limit).value.has_value();
    if (available || !((own.required && own.value) || in_ceiling)) return;
    throw Error("cannot enforce " + (in_ceiling ? ceiling.source(key) : "limits." + key) + ": " +
                    need + " is not available on this machine",
                "agentuser doctor", ErrorKind::kDenied);
  };
  require(&Limits::memory_bytes, can.memory, "memory", "the cgroup controller 'memory'");
  require(&Limits::cpu_percent, can.cpu, "cpu", "the cgroup controller 'cpu'");
  require(&Limits::tasks, can.tasks, "tasks", "the cgroup controller 'pids'");
  require(&Limits::io_rate, can.io, "io", "the cgroup controller 'io'");
  require(&Limits::disk_bytes, can.disk, "disk", "a filesystem quota or a loop device");
  if (settings.network.mode == NetworkMode::kHost && !can.ip_filter) {
    throw Error(
        "cannot use the network mode 'host': this machine does not attach systemd's IP filter",
        "the mode 'internet'", ErrorKind::kDenied);
  }
}

std::optional<Time> expiry_of(Time created, const settings::Settings& granted,
                              std::optional<std::chrono::seconds> lifetime) {
  auto life = granted.expires;
  if (lifetime) life = std::min(life.value_or(*lifetime), *lifetime);
  return life ? std::optional(created + *life) : std::nullopt;
}

Permit permit_with(const settings::Settings& settings, const OwnerPolicy& policy) {
  ToolSettings tools{.presets = settings.presets,
                     .copy = settings.files.copy,
                     .expose = settings.files.expose,
                     .system_expose = policy.policy.system_expose,
                     .shell = settings.shell,
                     .share = settings.share,
                     .network = settings.network.mode,
                     .git = settings.files.git,
                     .lends_remotes = usable_git(settings).lends(),
                     .shares_sign_in = settings.shares_sign_in,
                     .root = settings.root};
  for (const auto& variable : settings.env) tools.given_variables.push_back(variable.first);
  const settings::Ceiling& ceiling = policy.ceiling;
  return {.settings = settings::settings_to_json(settings),
          .host_network = settings.network.mode == NetworkMode::kHost,
          .user_namespaces = settings.user_namespaces,
          .gpu = settings.gpu,
          .limits = settings.limits,
          .owner_limits = ceiling.limits,
          .expose_roots = ceiling.expose_roots,
          .tools = std::move(tools),
          .most_running = policy.policy.running_agents,
          .free_space = policy.policy.free_space};
}

Permit permit_for(const PermitRequest& request) {
  const AgentFacts& agent = request.agent;
  std::optional<std::chrono::seconds> lifetime;
  Permit permit{.settings = agent.granted};
  try {
    const OwnerPolicy policy = policy_for(agent);
    lifetime = policy.ceiling.lifetime;
    const settings::Settings settings = effective_settings(agent, policy);
    require_project_roots(agent, policy.ceiling);
    require_enforceable(settings, policy.ceiling, agent.enforceable);
    permit = permit_with(settings, policy);
  } catch (const Error& error) {
    permit.refusal = to_error_reply(error);
  }
  permit.expires = expiry_of(agent.created, settings::settings_from_json(agent.granted), lifetime);
  return permit;
}

}  // namespace agentuser::planner
