#include "planner/enforcement.h"

#include <fmt/core.h>

#include "lib/settings/document.h"
#include "planner/owner_view.h"
#include "planner/providers.h"
#include "planner/sandbox_start.h"

namespace agentuser::planner {
namespace {

void assess_covers(const ReportFacts& facts, const settings::Settings& settings,
                   Enforcement& result) {
  const settings::Settings view =
      facts.running
          ? settings::settings_from_json(parse_sandbox_start(facts.running->started).settings)
          : settings;
  const bool may_mount = view.user_namespaces || view.root == RootLevel::kContainers;
  const bool hold = !may_mount && (!facts.running || facts.running->keeper_runs);
  result.enforced["hide"] = result.enforced["protect"] = hold;
  if (view.files.git != GitMode::kOpen) result.enforced["git"] = hold;
  if (hold) return;
  const char* cause = settings.user_namespaces                  ? "With user_namespaces"
                      : settings.root == RootLevel::kContainers ? "With containers"
                      : may_mount                               ? "Until its next start"
                                                                : "Until its keeper has restarted";
  result.warnings.push_back(
      fmt::format("{}, the agent may get past hidden and protected files, git's too.", cause));
}

void assess_limits(const ReportFacts& facts, const Limits& limits, Enforcement& result) {
  const Enforceable& can = facts.running ? facts.running->in_force : facts.enforceable;
  std::vector<std::string> ignored;
  const auto add = [&](const char* name, const Limit& limit, bool holds) {
    if (!limit.value) return;
    result.enforced[name] = holds;
    if (!holds) ignored.emplace_back(name);
  };
  add("memory", limits.memory_bytes, can.memory);
  add("cpu", limits.cpu_percent, can.cpu);
  add("tasks", limits.tasks, can.tasks);
  add("io", limits.io_rate, can.io);
  add("disk", limits.disk_bytes, facts.enforceable.disk);
  if (limits.disk_bytes.value && facts.enforceable.disk && !can.disk) {
    result.enforced["disk"] = false;
    result.warnings.emplace_back(
        "The disk limit is set at the first start at which the agent's files fit in it and can be "
        "copied.");
  }
  if (ignored.empty()) return;
  result.warnings.push_back("This machine does not enforce the limit on " + join(ignored, " and ") +
                            ": see agentuser doctor.");
}

void assess_network(const ReportFacts& facts, NetworkMode mode, Enforcement& result) {
  result.enforced["network"] = mode != NetworkMode::kHost || facts.enforceable.ip_filter;
  if (mode != NetworkMode::kNone) {
    result.enforced["ip_filter"] =
        (facts.running && has_gateway(mode) ? facts.running->in_force : facts.enforceable)
            .ip_filter;
  }
  if (mode == NetworkMode::kHost) {
    result.warnings.emplace_back(
        "In host mode the agent reaches every service on the workstation's loopback, and its "
        "abstract sockets.");
  }
}

void assess_keys(const ReportFacts& facts, const settings::Settings& settings,
                 Enforcement& result) {
  if (facts.secrets.empty()) return;
  const auto providers = read_stored_tools(facts.tools).value_or(OwnerTools()).providers;
  for (const KeyRoute& route :
       routes_to_providers(facts.local_presets, settings, providers, facts.secrets)) {
    // The owner did not ask for a group's key, so its going unused is no cause for a warning.
    if (!facts.secrets.contains(route.variable) || !facts.secrets.at(route.variable).group.empty())
      continue;
    if (!has_gateway(settings.network.mode)) {
      result.warnings.push_back(
          route.variable + " is not used, because this network mode has no gateway to add it.");
    } else if (route.upstream.empty()) {
      const bool is_for_all = facts.secrets.at(route.variable).is_for_all;
      result.warnings.push_back(
          route.variable +
          " is not used, because this agent's provider is not the one that it was stored for: " +
          "agentuser secret set " + (is_for_all ? "--all" : facts.row.name) + " " + route.variable +
          (is_for_all ? " --host HOST" : ""));
    }
  }
}

}  // namespace

Enforcement assess_enforcement(const ReportFacts& facts) {
  const settings::Settings settings = settings::settings_from_json(facts.settings);
  Enforcement result{{{"files", true}, {"processes", true}, {"seccomp", true}}};
  assess_limits(facts, settings.limits, result);
  assess_covers(facts, settings, result);
  assess_network(facts, settings.network.mode, result);
  assess_keys(facts, settings, result);
  return result;
}

}  // namespace agentuser::planner
