// The files that belong to the agent in `acl`, so that handing them back needs no walk of the
// trees.
#pragma once

#include "owner/scan/tree_scanner.h"

namespace agentuser::owner::keeper {

class AgentsFiles {
 public:
  /// Past this, the list names the trees themselves.
  static constexpr std::size_t kMaxPaths = 200'000;

  void add(const std::string& path);
  /// Those that are still the agent's and may be handed back.
  std::vector<std::string> list(scan::TreeScanner& scanner);

 private:
  std::set<std::string> paths_;
  bool overflowed_ = false;
};

}  // namespace agentuser::owner::keeper
