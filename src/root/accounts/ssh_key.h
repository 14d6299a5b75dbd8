// The one public key that sshd accepts for an agent.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace agentuser::root::accounts {

/// "TYPE BASE64" from the line of a .pub file. Throws on anything else, since sshd would read other
/// text as options.
std::string canonical_public_key(std::string_view line);

/// An empty key lets nobody in.
void set_authorized_key(uid_t agent, const std::string& key);

}  // namespace agentuser::root::accounts
