// Where the changes of an agent in `review` are kept. Root makes and deletes the directory;
// anything that reads it does so as the owner, in agentuser-review. Callers hold the agent's lock.
#pragma once

#include <string>

#include "agents/record.h"

namespace agentuser {

std::string changes_directory(const AgentName& name);
/// Throws unless the agent is in `review`.
void require_review(const Record& record);

/// Before each start. Throws while the owner is applying or discarding changes.
void prepare_changes(const Record& record);
/// A socket from which Review::open() reads. For writing, the sandbox is stopped.
Fd open_changes(const Record& record, bool for_writing);
/// Throws (kExists) if dropping the changes would lose work, or if that cannot be told.
void require_nothing_to_review(const Record& record);
void drop_changes(const Record& record);

}  // namespace agentuser
