// Agents' Unix accounts, made and removed by the system's own tools.
#pragma once

#include <set>

#include "lib/base/agent_name.h"
#include "lib/base/credentials.h"

namespace agentuser::root::accounts {

/// Makes the directories under /var/lib/agentuser and /run/agentuser, with their modes.
void prepare_directories();

/// The uid after the one last handed out that neither NSS nor `taken` knows. It changes nothing.
uid_t next_free_uid(uid_t first, uid_t last, const std::set<uid_t>& taken);
/// So that the uid does not come round again until the range wraps.
void spend_uid(uid_t uid);

/// What the account is or will be.
Identity agent_identity(const AgentName& name, uid_t uid);
void add_account(const AgentName& name, uid_t uid);
/// Root can start a process as an agent without PAM, and so outside its slice.
void end_processes_of(const AgentName& name, uid_t uid);
/// Removes whatever exists of the account, and ends its processes. An account of that name which
/// agentuser did not make is left alone.
void remove_account(const AgentName& name, uid_t uid);
/// Whether the account and its marker are there.
bool account_is_whole(const AgentName& name, uid_t uid);
bool has_home(const AgentName& name);
/// Makes again whichever of the two was removed by hand, and keeps the home.
void restore_account(const AgentName& name, uid_t uid);
bool is_agent_account(uid_t uid);
std::vector<uid_t> all_agent_uids();
/// Whether the shadow database says that the account's last day has passed.
bool account_has_expired(const std::string& user);

}  // namespace agentuser::root::accounts
