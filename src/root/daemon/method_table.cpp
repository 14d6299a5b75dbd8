// Every privileged request that the bus can make, and the one way in which each is handled.
#include "lib/base/cgroup.h"
#include "lib/journal/events.h"
#include "root/daemon/access.h"
#include "root/daemon/background.h"
#include "root/daemon/methods.h"

namespace agentuser::root::daemon {
namespace {

struct MethodEntry {
  const char* name;
  Subject subject;
  bus::BusReply (Methods::*handler)(Call&);
  /// The kind of event that it leaves in the audit trail, if any.
  const char* event;
  std::vector<std::string> options;
};

// clang-format off
std::vector<MethodEntry> method_entries() {
  using enum Subject;
  return {
      {"Create",       kOwnAgents,  &Methods::create,        "create",  {"project", "edit", "environment", "ssh_key", "dry_run", "ephemeral"}},
      {"Fork",         kNamedAgent, &Methods::fork,          "create",  {"name", "edit", "ssh_key", "dry_run"}},
      {"Modify",       kNamedAgent, &Methods::modify,        "modify",  {"project", "edit", "environment", "ssh_key", "dry_run", "reset_root"}},
      {"SetOwner",     kAdministeredAgent, &Methods::set_owner, "modify", {"owner", "project"}},
      {"Destroy",      kNamedAgent, &Methods::destroy,       "destroy", {"force", "uid"}},
      {"Reclaim",      kOwnAgents,  &Methods::reclaim,       "reclaim", {"directory", "uid"}},
      {"List",         kOwnOrAll,   &Methods::list,          nullptr,   {"all"}},
      {"Allow",        kNamedAgent, &Methods::allow,         "allow",   {"host"}},
      {"Deny",         kNamedAgent, &Methods::deny,          "deny",    {"host"}},
      {"SetSecret",    kNamedOrOwn, &Methods::set_secret,    "secret",  {"variable", "value", "host", "header", "environment", "group"}},
      {"RemoveSecret", kNamedOrOwn, &Methods::remove_secret, "secret",  {"variable", "group"}},
      {"ListSecrets",  kNamedOrOwn, &Methods::list_secrets,  nullptr,   {"group"}},
      {"Login",        kOwnAgents,  &Methods::login,         "secret",  {"preset"}},
      {"Logout",       kOwnAgents,  &Methods::logout,        "secret",  {"preset"}},
      {"Paste",        kNamedAgent, &Methods::paste,         nullptr,   {}},
      {"Run",          kNamedAgent, &Methods::run,           "run",     {}},
      {"Status",       kNamedAgent, &Methods::status,        nullptr,   {"brief", "settled"}},
      {"Log",          kNamedAgent, &Methods::log,           nullptr,   {"after", "since", "limit", "wait"}},
      {"Sync",         kNamedAgent, &Methods::sync,          "sync",    {}},
      {"Stop",         kNamedAgent, &Methods::stop,          "stop",    {}},
      {"Freeze",       kNamedAgent, &Methods::freeze,        "freeze",  {}},
      {"Thaw",         kNamedAgent, &Methods::thaw,          "thaw",    {}},
      {"Questions",    kNamedAgent, &Methods::questions,     nullptr,   {}},
      {"Answer",       kNamedAgent, &Methods::answer,        "answer",  {"id", "answer"}},
      {"OpenChanges",  kNamedAgent, &Methods::open_changes,  "review",  {"write"}},
      {"Discard",      kNamedAgent, &Methods::discard,       "review",  {}},
      {"Usage",        kOwnOrAll,   &Methods::usage,         nullptr,   {"all", "since"}},
      {"Check",        kOwnOrAll,   &Methods::check,         "fix",     {"fix"}},
  };
}
// clang-format on

void audit(const std::string& kind, const MethodEntry& entry, const bus::BusRequest& request,
           const agents::AgentPtr& agent, const std::string& actor, const std::string& detail) {
  const std::string name = agent ? agent->record()->name.str() : request.name;
  journal::record_event(agent ? agent->record()->uid : 0,
                        {kind,
                         actor + ": " + entry.name + (name.empty() ? "" : " " + name) +
                             (detail.empty() ? "" : ": " + detail),
                         {{"actor", actor}, {"method", entry.name}, {"agent", name}}});
}

bus::BusReply handle(const MethodEntry& entry, const bus::BusRequest& request, Methods& methods,
                     const agents::AgentStore& store, bus::Polkit& polkit) {
  std::string actor = "uid " + std::to_string(request.uid);
  agents::AgentPtr agent;
  std::optional<Call> call;
  const auto audit_success = [&] {
    if (entry.event == nullptr || !call->audited) return;
    audit(entry.event, entry, request, call->agent, actor, call->detail);
  };
  try {
    const Identity caller = identify_caller(request.uid);
    actor = caller.name;
    const bool names_agent = entry.subject == Subject::kNamedAgent ||
                             entry.subject == Subject::kAdministeredAgent ||
                             (entry.subject == Subject::kNamedOrOwn && !request.name.empty());
    if (names_agent) agent = store.find(AgentName(request.name));
    const std::string action =
        action_for(entry.subject, caller, agent ? agent->record().get() : nullptr, request.options);
    const bool is_own_login = entry.handler == &Methods::run && agent && action == kManageOwn;
    // This changes nothing, so an agent's owner may cause it before polkit has answered.
    if (is_own_login) in_background(Cgroup::prepare_for_move);
    require_authorized(polkit.ask(request.bus_name, request.uid, action), caller, action);

    // Only now are the caller's options parsed.
    call.emplace(Call{request, caller, Options(request.options, entry.options), agent});
    if (names_agent && !agent) throw agents::no_such_agent(AgentName(request.name));
    bus::BusReply reply = (methods.*entry.handler)(*call);
    // Most results are the planner's text, and the bus takes only valid UTF-8.
    const auto* text = std::get_if<std::string>(&reply);
    if (text != nullptr && !is_printable(*text))
      throw Error("the result is not text", "agentuser doctor");
    audit_success();
    return reply;
  } catch (const Error& error) {
    if (call && call->has_acted) {
      audit_success();
      throw;
    }
    const bool denied =
        error.kind() == ErrorKind::kDenied || error.kind() == ErrorKind::kNeedsPassword;
    if (denied || entry.event != nullptr) {
      audit("refusal", entry, request, agent, actor, std::string("refused: ") + error.what());
    }
    throw;
  }
}

}  // namespace

std::vector<bus::BusMethod> method_table(Methods& methods, const agents::AgentStore& store,
                                         bus::Polkit& polkit) {
  std::vector<bus::BusMethod> table;
  for (const auto& entry : method_entries()) {
    table.push_back({entry.name,
                     entry.handler == &Methods::run || entry.handler == &Methods::open_changes,
                     [entry, &methods, &store, &polkit](const bus::BusRequest& request) {
                       return handle(entry, request, methods, store, polkit);
                     }});
  }
  return table;
}

}  // namespace agentuser::root::daemon
