// The methods that make, change and list agents.
#include <algorithm>

#include "accounts/account.h"
#include "agents/secrets.h"
#include "base/files.h"
#include "base/text.h"
#include "daemon/access.h"
#include "daemon/methods.h"
#include "daemon/reports.h"
#include "network/host_rule.h"
#include "settings/document.h"

namespace agentuser {
namespace {

Wish wish_of(const Options& options, bool from_owner) {
  Wish wish{.edit = options.object("edit")};
  // An administrator's PATH and key are not the owner's.
  if (from_owner) {
    wish.environment = options.texts("environment");
    wish.ssh_key = options.text("ssh_key");
  }
  return wish;
}

Json canonical_edit(Json edit) {
  for (Json& document : edit) document = canonical_document(document);
  return edit;
}

/// For the audit trail, and so without the values under [env], which may be private.
std::string describe_edit(const Json& edit) {
  std::vector<std::string> parts;
  for (const auto& operation : edit.items()) {
    const char* sign = operation.key() == "add" ? "+=" : operation.key() == "remove" ? "-=" : "=";
    for (const auto& entry : operation.value().items()) {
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

std::optional<KeyRoute> route_of(const std::string& variable) {
  for (auto& route : key_routes()) {
    if (route.variable == variable) return std::move(route);
  }
  return std::nullopt;
}

/// Under a mistyped name, a key would go into the sandbox.
void refuse_misspelt_key(const AgentName& name, const std::string& variable) {
  for (const auto& route : key_routes()) {
    if (variable.starts_with(route.variable) ||
        edit_distance(to_lower(variable), to_lower(route.variable)) > 2) {
      continue;
    }
    throw Error("the agent could read " + variable + ", but not " + route.variable,
                "agentuser secret set " + name.str() + " " + route.variable, ErrorKind::kInvalid);
  }
}

Json secret_row(const std::string& variable) {
  const auto route = route_of(variable);
  return {{"variable", variable},
          {"kind", route ? "gateway" : "environment"},
          {"host", route ? Json(parse_server_url(route->upstream, "https").host) : Json()}};
}

}  // namespace

BusReply Methods::create(Call& call) {
  if (account_has_expired(call.caller.name)) {
    throw Error("the account of " + call.caller.name + " has expired",
                "ask an administrator to renew it", ErrorKind::kDenied);
  }
  const Creation creation{.name = AgentName(call.request.name),
                          .owner = call.caller,
                          .project = call.options.required_text("project"),
                          .wish = wish_of(call.options, true),
                          .dry_run = call.options.flag("dry_run"),
                          .lease = call.options.flag("ephemeral")
                                       ? std::optional(Lease::of(call.request.pid))
                                       : std::nullopt};
  const Outcome outcome = lifecycle_.create(creation, call.request.report);
  call.agent = registry_.find(outcome.proposal.record.name);
  const std::string settings = describe_edit({{"set", outcome.proposal.record.document}});
  call.detail = outcome.proposal.record.project() + (settings.empty() ? "" : " with " + settings);
  call.audited = outcome.created;
  return dump_json(summary_report(outcome, creation.dry_run));
}

BusReply Methods::modify(Call& call) {
  const bool dry_run = call.options.flag("dry_run");
  const Wish wish = wish_of(call.options, is_owner(call.caller, *call.agent->record()));
  const auto lock = call.agent->lock();
  const Outcome outcome = lifecycle_.modify(call.agent, wish, dry_run, call.request.report);
  call.detail = describe_edit(canonical_edit(wish.edit));
  call.audited = !dry_run;
  Json summary = summary_report(outcome, dry_run);
  summary.update({{"stopped", outcome.stopped}, {"restart_needed", outcome.restart_needed}});
  return dump_json(summary);
}

BusReply Methods::destroy(Call& call) {
  const auto lock = call.agent->lock();
  call.detail = call.agent->record()->project();
  const Phase phase = call.agent->record()->phase;
  if (!call.options.flag("force") && (phase == Phase::kReady || phase == Phase::kChanging))
    lifecycle_.drop_reviewed_changes(*call.agent->record());
  return dump_json(sharing_report(lifecycle_.destroy(call.agent, call.request.report)));
}

BusReply Methods::list(Call& call) {
  Json rows = Json::array();
  for (const auto& agent : registry_.all()) {
    const auto record = agent->record();
    if (call.options.flag("all") || is_owner(call.caller, *record))
      rows.push_back(list_row(*record));
  }
  return dump_json(rows);
}

BusReply Methods::allow(Call& call) {
  return change_rule(call, call.options.required_text("host"), true);
}

BusReply Methods::deny(Call& call) {
  return change_rule(call, call.options.required_text("host"), false);
}

BusReply Methods::change_rule(Call& call, const std::string& host, bool allows) {
  const std::string rule = HostRule::parse(host).str();
  const auto in_list = [&](const char* list) {
    return Json{{"network", {{list, Json::array({rule})}}}};
  };
  const Wish wish{.edit = {{"add", in_list(allows ? "allow" : "deny")},
                           {"remove", in_list(allows ? "deny" : "allow")}}};
  const auto lock = call.agent->lock();
  const Outcome outcome = lifecycle_.modify(call.agent, wish, false, call.request.report);
  call.detail = rule;
  return dump_json({{"rule", rule},
                    {"warnings", allows ? allow_warnings(rule, outcome.proposal.terms)
                                        : std::vector<std::string>{}}});
}

void Methods::update_sandbox(const Record& record) {
  if (state_of(record) == SandboxState::kStopped) return;
  try {
    sandboxes_.update(record, terms_of(record));
  } catch (const std::exception&) {
    sandboxes_.stop(record);  // Or a key that was taken away would stay in use.
    throw;
  }
}

BusReply Methods::set_secret(Call& call) {
  const std::string variable = call.options.required_text("variable");
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  const NetworkMode mode = terms_of(*record).settings.network.mode;
  const bool is_key = route_of(variable).has_value();
  check_variable_name(variable);
  if (!is_key) refuse_misspelt_key(record->name, variable);
  if (is_key && !has_gateway(mode)) {
    throw Error(variable + " is added by the gateway, and the network mode '" +
                    std::string(name_of(mode)) + "' has none",
                "agentuser modify " + record->name.str() + " --network internet",
                ErrorKind::kInvalid);
  }
  store_secret(record->name, variable, call.options.required_text("value"), is_key);
  update_sandbox(*record);
  call.detail = variable;
  return dump_json(secret_row(variable));
}

BusReply Methods::remove_secret(Call& call) {
  call.detail = call.options.required_text("variable");
  const auto lock = call.agent->lock();
  forget_secret(call.agent->record()->name, call.detail);
  update_sandbox(*call.agent->record());
  return "{}";
}

BusReply Methods::list_secrets(Call& call) {
  // Held, so that the name cannot pass to someone else's agent meanwhile.
  const auto lock = call.agent->lock_shared();
  Json rows = Json::array();
  for (const auto& secret : load_secrets(call.agent->record()->name))
    rows.push_back(secret_row(secret.first));
  return dump_json(rows);
}

}  // namespace agentuser
