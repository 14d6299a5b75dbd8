// Lets a read-only settings file or hook follow the agent's git, but only to contents that one of
// the owner's commits holds, or that the owner's file held before.
#pragma once

#include "owner/keeper/agent_requests.h"
#include "owner/scan/scan_context.h"

namespace agentuser::owner::keeper {

bool is_in_owners_commits(KeeperState& state, const std::string& path);
scan::Provenance provenance_of(KeeperState& state, const std::string& path,
                               const tree::Inode& file);

class TrackedFiles {
 public:
  explicit TrackedFiles(scan::ScanContext& context) : context_(context) {}

  /// Writes or removes the file, and returns 0 or an errno value.
  int change_for_git(const AgentRequest& request);
  /// The agent has written there, perhaps through a mapping some time ago.
  void distrust(const std::string& path) { uncommitted_.erase(path); }

 private:
  [[nodiscard]] int remove_emptied_directory(const std::string& path) const;

  scan::ScanContext& context_;
  /// The owner's last edit of each file that git has written over, which `git stash pop` wants
  /// back.
  std::map<std::string, std::string> uncommitted_;
};

}  // namespace agentuser::owner::keeper
