// The keeper's two small processes. Each starts as root, confines itself, and returns when its
// peer goes.
#pragma once

#include "sharing/brief.h"

namespace agentuser {

/// Only a file's owner can change its ACL, so this runs as the agent. It opens nothing: it repairs
/// the files whose descriptors it is sent.
void run_deputy(const Brief& brief, int socket);

/// Passes fanotify's events on, from inside the sandbox's pid namespace. Read there, an event has
/// pid 0 exactly when a process outside caused it, even one that has since ended.
void run_witness(const Brief& brief, int fanotify, int socket);

}  // namespace agentuser
