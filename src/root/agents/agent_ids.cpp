#include "root/agents/agent_ids.h"

#include "lib/base/uid_range.h"
#include "root/accounts/account.h"
#include "root/accounts/private_ids.h"

namespace agentuser::root::agents {

uid_t choose_uid(const ProposedSettings& settings, const AgentStore& store) {
  std::set<uid_t> taken;
  for (const auto& other : store.all()) {
    const auto record = other->record();
    taken.insert(record->uid);
    if (!record->private_ids) continue;
    // The policy may have moved the range of uids onto them.
    const id_t last = std::min(*record->private_ids + kPrivateIds - 1, settings.last_uid);
    for (id_t id = std::max(*record->private_ids, settings.first_uid); id <= last; ++id)
      taken.insert(id);
  }
  return accounts::next_free_uid(settings.first_uid, settings.last_uid, taken);
}

void assign_private_ids(Record& record, const ProposedSettings& settings, const AgentStore& store) {
  if (record.private_ids || settings.permit.tools.root == RootLevel::kNone) return;
  if (!store.damaged().empty()) {
    throw Error("the record of " + store.damaged().begin()->first +
                    " is damaged, so it is not known which private ids are free",
                "agentuser doctor");
  }
  std::set<id_t> taken;
  for (const AgentPtr& other : store.all()) {
    if (const auto ids = other->record()->private_ids) taken.insert(*ids);
  }
  record.private_ids =
      accounts::free_private_ids(settings.root_ids.first, settings.root_ids.second, taken);
}

}  // namespace agentuser::root::agents
