// Whether somebody is there to answer an agent's questions. The daemon notes it in a file, so that
// a gateway knows it from its first moment.
#pragma once

#include <sys/types.h>

namespace agentuser::inline protocol {

/// By the daemon. It holds for the next three seconds.
void note_watcher(uid_t agent);
bool is_watched(uid_t agent);

}  // namespace agentuser::inline protocol
