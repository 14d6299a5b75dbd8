#include "planner/proposal.h"

#include "lib/net/workstation.h"
#include "lib/presets/variables.h"
#include "lib/settings/values.h"
#include "planner/permit.h"

namespace agentuser::planner {
namespace {

std::map<std::string, std::string> recorded_variables(std::map<std::string, std::string> sent) {
  sent = presets::variables_to_record(sent);
  for (const auto& [variable, value] : sent) {
    if (value.size() > settings::kMaxVariableBytes || value.find('\0') != std::string::npos) {
      throw Error(variable + " holds a NUL byte or is longer than the limit of 32 KiB",
                  "shorten it in your shell", ErrorKind::kInvalid);
    }
  }
  return sent;
}

/// For the audit trail, and so without the values under [env], which may be private.
std::string describe_edit(const Json& edit) {
  std::vector<std::string> parts;
  for (const auto& operation : edit.items()) {
    const char* sign = operation.key() == "add" ? "+=" : operation.key() == "remove" ? "-=" : "=";
    const Json document = settings::canonical_document(operation.value());
    for (const auto& entry : document.items()) {
      if (!entry.value().is_object()) {
        parts.push_back(entry.key() + sign + dump_json(entry.value()));
        continue;
      }
      const bool is_private = entry.key() == "env";
      for (const auto& inner : entry.value().items()) {
        parts.push_back(entry.key() + "." + inner.key() +
                        (is_private ? "" : sign + dump_json(inner.value())));
      }
    }
  }
  return join(parts, ", ");
}

Json edit_for_rule(const std::string& rule, bool allows) {
  const auto in_list = [&](const char* list) {
    return Json{{"network", {{list, Json::array({rule})}}}};
  };
  return {{"add", in_list(allows ? "allow" : "deny")},
          {"remove", in_list(allows ? "deny" : "allow")}};
}

/// Why a rule that was just allowed may not have the effect that its owner expects.
std::vector<std::string> allow_warnings(const std::string& rule, const settings::Settings& settings,
                                        const settings::Ceiling& ceiling) {
  std::vector<std::string> warnings;
  if (settings.network.mode == NetworkMode::kNone)
    warnings.emplace_back("The network mode is none, so the rule has no effect.");
  const net::HostRule allowed = net::HostRule::parse(rule);
  const std::string name = split(rule, ':')[0];
  // A name is looked up only if an address is denied.
  std::optional<net::IpRanges> addresses;
  if (allowed.range() || name.starts_with('*')) addresses.emplace();
  if (allowed.range()) addresses->push_back(*allowed.range());
  const auto is_within_range = [&](const net::IpRange& range) {
    if (!addresses) addresses = net::addresses_of_host(name);
    return std::ranges::any_of(*addresses, [&](const auto& one) { return range.contains(one); });
  };
  const auto is_beaten_by = [&](const std::string& text) {
    const net::HostRule denied = net::HostRule::parse(text);
    const bool same_host = denied.range() ? is_within_range(*denied.range())
                                          : allowed.is_name() && denied.matches(name);
    return same_host && (!allowed.port() || denied.denies_port(*allowed.port()));
  };
  for (const auto& text : settings.network.deny) {
    if (is_beaten_by(text))
      warnings.push_back("The deny rule " + text +
                         " still comes first. `modify --set network.deny=...` replaces that list.");
  }
  for (const auto& text : ceiling.deny) {
    if (is_beaten_by(text))
      warnings.push_back(text + " stays denied by " + ceiling.source("deny") + ".");
  }
  return warnings;
}

bool shares_other_paths(const settings::Settings& granted, const settings::Settings& wanted) {
  return granted.share != wanted.share || granted.files.writable != wanted.files.writable ||
         granted.files.expose != wanted.files.expose;
}

/// Rewrites the settings that name something in the project by its full path. Such a pattern would
/// otherwise stop matching after a move, and uncover the file without a word.
void follow_project(Json& document, const std::string& from, const std::string& to) {
  if (from == to || !document.contains("files")) return;
  Json& files = document["files"];
  // A pattern that starts with a slash is anchored at the top of the project, wherever that is.
  for (const auto& [key, top] :
       {std::pair{"hide", std::string()}, {"protect", ""}, {"writable", to}}) {
    if (!files.contains(key)) continue;
    for (Json& entry : files[key]) {
      auto text = entry.get<std::string>();
      const std::size_t start = text.starts_with('!') ? 1 : 0;
      if (std::string_view(text).substr(start).starts_with(from + "/"))
        entry = text.replace(start, from.size(), top);
    }
  }
}

void refuse_past_expiry(const AgentFacts& agent, const settings::Settings& settings) {
  const auto expiry = expiry_of(agent.created, settings, std::nullopt);
  if (!expiry || *expiry > current_time()) return;
  throw Error("expires counts from creation, so " + agent.name + " would have expired at " +
                  format_time(*expiry),
              "a longer time, or agentuser destroy " + agent.name, ErrorKind::kInvalid);
}

}  // namespace

ProposedSettings propose_settings(const ProposalRequest& request) {
  const auto& [agent, change] = request;
  const bool is_new = agent.granted.is_null();
  const std::string rule = change.rule ? net::HostRule::parse(change.rule->first).str() : "";
  const Json edit = change.rule ? edit_for_rule(rule, change.rule->second) : change.edit;
  OwnerPolicy owner_policy = policy_for(agent);
  if (change.source_settings)
    settings::keep_granted_loans(owner_policy.policy, *change.source_settings);
  const auto& [policy, ceiling, machine] = owner_policy;
  Json document =
      settings::apply_edit(agent.document, edit, settings::defaults_for(policy, agent.owner.home));
  if (change.project && !agent.trees.empty())
    follow_project(document, agent.trees.front().path, *change.project);
  const settings::Settings settings =
      settings::resolve_settings(document, policy, ceiling, machine, agent.document);
  require_enforceable(settings, ceiling, agent.enforceable);
  if (!is_new) refuse_past_expiry(agent, settings);
  if (settings.root != RootLevel::kNone && policy.first_uid <= policy.root_ids.second &&
      policy.root_ids.first <= policy.last_uid) {
    throw Error("the policy's accounts.uid_range and accounts.root_id_range overlap",
                "ask an administrator to move one of them", ErrorKind::kDenied);
  }

  ProposedSettings proposed{.document = document,
                            .permit = permit_with(settings, owner_policy),
                            .most_agents = ceiling.agents,
                            .most_agents_source = ceiling.source("agents"),
                            .first_uid = policy.first_uid,
                            .last_uid = policy.last_uid,
                            .root_ids = policy.root_ids,
                            .description = describe_edit(is_new ? Json{{"set", document}} : edit),
                            .rule = {rule}};
  proposed.permit.expires = expiry_of(agent.created, settings, ceiling.lifetime);
  if (change.environment) proposed.environment = recorded_variables(*change.environment);
  if (change.rule && change.rule->second)
    proposed.rule.warnings = allow_warnings(rule, settings, ceiling);
  if (is_new || change.project ||
      shares_other_paths(settings::settings_from_json(agent.granted), settings)) {
    proposed.trees = {
        settings.share,          settings.files.writable,         settings.files.expose,
        ceiling.project_roots,   ceiling.source("project_roots"), ceiling.expose_roots,
        policy.has_own_uid_range};
  }
  return proposed;
}

}  // namespace agentuser::planner
