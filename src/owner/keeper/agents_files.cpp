#include "owner/keeper/agents_files.h"

namespace agentuser::owner::keeper {

void AgentsFiles::add(const std::string& path) {
  if (paths_.size() == kMaxPaths) {
    overflowed_ = true;
  } else {
    paths_.insert(path);
  }
}

std::vector<std::string> AgentsFiles::list(scan::TreeScanner& scanner) {
  const scan::ScanContext& context = scanner.context();
  std::set<std::string> outermost;
  std::erase_if(paths_, [&](const std::string& path) {
    // The set is sorted, so a directory comes before what is in it.
    for (std::string above = path; above != "/"; above = parent_path(above)) {
      if (outermost.contains(above)) return false;
    }
    const auto file = context.trees.open_file(path);
    if (!file || file->uid() != context.config.agent.uid) return true;
    if (!tree::is_shut_to_its_user(*file) && !scanner.private_data().holds(path))
      outermost.insert(path);
    return false;
  });
  if (overflowed_ && !outermost.empty()) {
    outermost.clear();
    for (const tree::OpenTree& tree : context.trees.all()) outermost.insert(tree.path);
  } else {
    overflowed_ = false;
  }
  return {outermost.begin(), outermost.end()};
}

}  // namespace agentuser::owner::keeper
