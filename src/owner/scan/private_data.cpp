#include "owner/scan/private_data.h"

#include "lib/base/path_sets.h"

namespace agentuser::owner::scan {

bool PrivateDataTracker::look_at(const tree::Inode& directory, const std::string& path) {
  if (!context_.config.uses_acls()) return false;
  const bool agents = directory.uid() == context_.config.agent.uid;
  bool opened = false;
  const bool is_private =
      agents ? stays_closed(directory, opened)
             : directory.uid() == context_.config.owner.uid &&
                   tree::is_private_data(directory, tree::parties_of(context_.config));
  // Nothing saw who wrote in there, and only the agent could have.
  if (opened) context_.authorship.record_write(path, Author::kAgent);
  if (is_private) {
    paths_.insert(path);
    context_.state.warnings.add(WarningKind::kPrivateData, path);
    return false;
  }
  if (paths_.erase(path) == 0) return opened;
  context_.state.warnings.remove(WarningKind::kPrivateData, path);
  return true;
}

bool PrivateDataTracker::stays_closed(const tree::Inode& directory, bool& opened) {
  KnownFacts& memory = context_.state.memory;
  const std::string fact = "closed " + directory.id().str();
  const bool was_closed = !directory.reopen();
  // The helper opens any other directory to the owner, and closes one that holds private data.
  if (was_closed || tree::is_private_data(directory, tree::parties_of(context_.config))) {
    const bool answered = context_.request_access(directory, false);
    if (!directory.reopen()) {
      memory.add(fact);
      return answered;
    }
  }
  opened = was_closed || memory.recall(fact);
  memory.remove(fact);
  return false;
}

void PrivateDataTracker::forget(const std::string& path) { erase_within(paths_, path); }

bool PrivateDataTracker::holds(std::string path) const {
  for (; !paths_.empty() && path != "/"; path = parent_path(path)) {
    if (paths_.contains(path)) return true;
  }
  return false;
}

}  // namespace agentuser::owner::scan
