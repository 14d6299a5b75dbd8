// User namespaces that no process lives in, for mapped mounts and for root inside.
#pragma once

#include "lib/base/credentials.h"
#include "lib/base/fd.h"

namespace agentuser::mount {

/// A mount mapped through it shows the owner's files as the agent's, and stores the agent's as the
/// owner's. Every other id stays as it is, root's included. The private ids from `first_left_out`
/// have no mapping, so they can neither make a file there nor be given one. The caller needs
/// CAP_SETUID, CAP_SETGID and CAP_SETFCAP.
Fd make_id_mapping(const Identity& owner, const Identity& agent,
                   std::optional<id_t> first_left_out = {});

/// A mount mapped through it shows root's files as the agent's, and those of every other id below
/// 65,536 as that of the private ids from `first`.
Fd make_system_mapping(const Identity& agent, id_t first);
/// The namespace of an agent's logins, which has its own ids and the private ones. It belongs to
/// the agent, which may therefore enter it.
Fd make_login_namespace(const Identity& agent, id_t first);
/// A child of that one, in which the agent is uid 0. The caller is the agent, has just entered the
/// login namespace, and is dumpable.
Fd make_root_namespace();

}  // namespace agentuser::mount
