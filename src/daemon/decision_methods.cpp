// The methods by which an owner decides on what an agent has asked for or changed.

#include "agents/review_store.h"
#include "daemon/access.h"
#include "daemon/methods.h"

namespace agentuser {

BusReply Methods::open_changes(Call& call) {
  const bool for_writing = call.options.flag("write");
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  require_review(*record);
  if (!is_owner(call.caller, *record) && call.caller.uid != 0) {
    throw Error("changes are read and applied with the owner's rights",
                "the same command with sudo", ErrorKind::kDenied);
  }
  if (for_writing) sandboxes_.stop(*record);
  call.audited = for_writing;
  return agentuser::open_changes(*record, for_writing);
}

BusReply Methods::discard(Call& call) {
  const auto lock = call.agent->lock();
  const auto record = call.agent->record();
  require_review(*record);
  sandboxes_.stop(*record);
  drop_changes(*record);
  return "{}";
}

}  // namespace agentuser
