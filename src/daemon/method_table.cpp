// Every privileged request that the bus can make, and the one way in which each is handled.
#include "daemon/access.h"
#include "daemon/methods.h"
#include "events/events.h"

namespace agentuser {
namespace {

/// What a method acts on decides its polkit action: manage-own for the caller's own agents, and
/// manage-all for anyone else's.
enum class Subject {
  kNamedAgent,
  kOwnAgents,
  /// The caller's own, or everyone's if the method's first option is true.
  kOwnOrAll,
};

struct MethodEntry {
  const char* name;
  Subject subject;
  BusReply (Methods::*handler)(Call&);
  /// The kind of event that it leaves in the audit trail, if any.
  const char* event;
  std::vector<std::string> options;
};

// clang-format off
std::vector<MethodEntry> method_entries() {
  using enum Subject;
  return {
      {"Create",       kOwnAgents,  &Methods::create,        "create",  {"project", "edit", "environment", "ssh_key", "dry_run", "ephemeral"}},
      {"Modify",       kNamedAgent, &Methods::modify,        "modify",  {"edit", "environment", "ssh_key", "dry_run"}},
      {"Destroy",      kNamedAgent, &Methods::destroy,       "destroy", {"force"}},
      {"List",         kOwnOrAll,   &Methods::list,          nullptr,   {"all"}},
      {"Allow",        kNamedAgent, &Methods::allow,         "allow",   {"host"}},
      {"Deny",         kNamedAgent, &Methods::deny,          "deny",    {"host"}},
      {"SetSecret",    kNamedAgent, &Methods::set_secret,    "secret",  {"variable", "value"}},
      {"RemoveSecret", kNamedAgent, &Methods::remove_secret, "secret",  {"variable"}},
      {"ListSecrets",  kNamedAgent, &Methods::list_secrets,  nullptr,   {}},
      {"Run",          kNamedAgent, &Methods::run,           "run",     {}},
      {"Status",       kNamedAgent, &Methods::status,        nullptr,   {"brief"}},
      {"Log",          kNamedAgent, &Methods::log,           nullptr,   {"after", "since", "limit", "wait"}},
      {"Sync",         kNamedAgent, &Methods::sync,          "sync",    {}},
      {"Stop",         kNamedAgent, &Methods::stop,          "stop",    {}},
      {"Freeze",       kNamedAgent, &Methods::freeze,        "freeze",  {}},
      {"Thaw",         kNamedAgent, &Methods::thaw,          "thaw",    {}},
      {"Questions",    kNamedAgent, &Methods::questions,     nullptr,   {}},
      {"Answer",       kNamedAgent, &Methods::answer,        "answer",  {"id", "answer"}},
      {"OpenChanges",  kNamedAgent, &Methods::open_changes,  "review",  {"write"}},
      {"Discard",      kNamedAgent, &Methods::discard,       "review",  {}},
      {"Check",        kOwnOrAll,   &Methods::check,         "fix",     {"fix"}},
  };
}
// clang-format on

void audit(const std::string& kind, const MethodEntry& entry, const BusRequest& request,
           const AgentPtr& agent, const std::string& actor, const std::string& detail) {
  const std::string name = agent ? agent->record()->name.str() : request.name;
  record_event(agent ? agent->record()->uid : 0,
               {kind,
                actor + ": " + entry.name + (name.empty() ? "" : " " + name) +
                    (detail.empty() ? "" : ": " + detail),
                {{"actor", actor}, {"method", entry.name}, {"agent", name}}});
}

BusReply handle(const MethodEntry& entry, const BusRequest& request, Methods& methods,
                const Registry& registry, Polkit& polkit) {
  std::string actor = "uid " + std::to_string(request.uid);
  AgentPtr agent;
  try {
    Call call{request, identify_caller(request), Options(request.options, entry.options)};
    actor = call.caller.name;
    if (entry.subject == Subject::kNamedAgent)
      call.agent = agent = registry.find(AgentName(request.name));
    const bool others =
        agent ? !is_owner(call.caller, *agent->record())
              : entry.subject == Subject::kOwnOrAll && call.options.flag(entry.options[0].c_str());
    authorize(polkit, request, call.caller, others ? kManageAll : kManageOwn);
    if (entry.subject == Subject::kNamedAgent && !agent)
      throw no_such_agent(AgentName(request.name));

    BusReply reply = (methods.*entry.handler)(call);
    if (entry.event != nullptr && call.audited)
      audit(entry.event, entry, request, call.agent, actor, call.detail);
    return reply;
  } catch (const Error& error) {
    const bool denied =
        error.kind() == ErrorKind::kDenied || error.kind() == ErrorKind::kNeedsPassword;
    if (denied || entry.event != nullptr) {
      audit("refusal", entry, request, agent, actor, std::string("refused: ") + error.what());
    }
    throw;
  }
}

}  // namespace

std::vector<BusMethod> method_table(Methods& methods, const Registry& registry, Polkit& polkit) {
  std::vector<BusMethod> table;
  for (const auto& entry : method_entries()) {
    table.push_back({entry.name,
                     entry.handler == &Methods::run || entry.handler == &Methods::open_changes,
                     [entry, &methods, &registry, &polkit](const BusRequest& request) {
                       return handle(entry, request, methods, registry, polkit);
                     }});
  }
  return table;
}

}  // namespace agentuser
