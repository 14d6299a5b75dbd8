// What an agent may be and do at this moment: its settings under today's policy, owner and kernel.
#pragma once

#include <optional>
#include <string>

#include "agents/record.h"
#include "settings/policy.h"

namespace agentuser {

/// What the policy says about one owner.
struct Allowance {
  Identity owner;
  Policy policy;
  Ceiling ceiling;
  Machine machine;
};

struct Terms : Allowance {
  Settings settings;
};

/// What this kernel and systemd can enforce.
struct Enforceable {
  bool memory = false;
  bool cpu = false;
  bool tasks = false;
  bool ip_filter = false;
};

/// Throws if the policy is invalid.
Allowance allowance_of(const Identity& owner);
/// Empty if the account is gone, or its uid has passed to someone else.
std::optional<Identity> find_owner(const Record& record);
/// Throws (kDenied) if the owner is gone or has expired.
Identity require_owner(const Record& record);
/// A changed default must not alter what an existing agent shares, nor end it early.
void keep_granted_defaults(Policy& policy, const Settings& granted);
/// Throws (kDenied) if the agent may not run, and another kind of error if the policy is invalid.
Terms terms_of(const Record& record);
bool policy_is_valid();
/// The owner's ceiling.lifetime. Empty if there is none, or if the policy or the owner cannot be
/// read.
std::optional<std::chrono::seconds> lifetime_for(const Record& record);
/// `lifetime` is the ceiling's, if it is known.
std::optional<Time> expiry_of(const Record& record, std::optional<std::chrono::seconds> lifetime);

Enforceable probe_enforceable();
/// Throws (kDenied) if someone asked for a restriction that would be ignored.
void require_enforceable(const Terms& terms);

/// For the sharing functions, which also work for an owner who is gone.
Share share_of(const Record& record, const Grant& grant);

}  // namespace agentuser
