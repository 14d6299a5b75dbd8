// Whether PAM's account check admits an owner. sssd refuses a locked account in no other way.
#pragma once

#include <chrono>
#include <optional>

#include "lib/base/error.h"

namespace agentuser::root::accounts {

/// Asks, unless the owner was admitted a moment ago, and throws (kDenied) a refusal. If PAM gives
/// no answer, the last one holds, and with none the owner is refused.
void require_admitted_by_pam(const std::string& owner);

/// Never waits, since a directory service can hang. If the last answer is older than `trusted_for`,
/// or is a refusal of some age, another is asked for, which a later call finds.
std::optional<Error> last_refusal_by_pam(const std::string& owner,
                                         std::chrono::seconds trusted_for);

}  // namespace agentuser::root::accounts
