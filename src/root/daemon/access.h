// Who may do what. Nothing here parses a request, so it can all come first.
#pragma once

#include "lib/bus/polkit.h"
#include "root/agents/record.h"

namespace agentuser::root::daemon {

inline constexpr char kManageOwn[] = "org.agentuser.manage-own";
inline constexpr char kManageAll[] = "org.agentuser.manage-all";

/// What a method acts on.
enum class Subject {
  kNamedAgent,
  /// The named agent, in a way that its owner may not.
  kAdministeredAgent,
  kOwnAgents,
  /// The named agent, or with no name the caller's own agents together.
  kNamedOrOwn,
  /// The caller's own agents, or everyone's if the method's only option is true.
  kOwnOrAll,
};

/// Throws (kDenied) for an agent's account, and for a uid that has no account.
Identity identify_caller(uid_t uid);

bool is_owner(const Identity& caller, const agents::Record& record);

/// The polkit action of a call: manage-own for the caller's own agents, and manage-all for anyone
/// else's. `named` is null if there is no such agent. `options` is the caller's text, unparsed.
const char* action_for(Subject subject, const Identity& caller, const agents::Record* named,
                       std::string_view options);

/// Returns only if polkit said yes.
void require_authorized(bus::Polkit::Answer answer, const Identity& caller,
                        std::string_view action);

}  // namespace agentuser::root::daemon
