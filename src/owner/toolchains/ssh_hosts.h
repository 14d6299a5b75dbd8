// What the owner's ssh knows about the project's remotes: their real addresses and host keys.
#pragma once

#include "owner/toolchains/owner.h"

namespace agentuser::owner::toolchains {

/// An agent can add remotes, and each host costs two processes.
inline constexpr std::size_t kMaxSshHosts = 16;

/// The HOST or HOST:PORT of a remote that git would reach over ssh. Empty for any other, and for an
/// odd name.
std::string ssh_host_of(const std::string& url);

/// Returns a file of ssh's configuration that an agent can write, if there is one.
std::optional<std::string> carry_ssh_hosts(const Owner& owner, Carried& carried,
                                           const std::set<std::string>& hosts);

}  // namespace agentuser::owner::toolchains
