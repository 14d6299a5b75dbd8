// Who may do what.
#pragma once

#include "agents/record.h"
#include "bus/manager_service.h"
#include "bus/polkit.h"

namespace agentuser {

inline constexpr char kManageOwn[] = "org.agentuser.manage-own";
inline constexpr char kManageAll[] = "org.agentuser.manage-all";

/// Throws (kDenied) for an agent's account, and for a uid that has no account.
Identity identify_caller(const BusRequest& request);
bool is_owner(const Identity& caller, const Record& record);
/// Returns only if polkit says yes.
void authorize(Polkit& polkit, const BusRequest& request, const Identity& caller,
               const std::string& action);

}  // namespace agentuser
