// Serves the agent's git from a private mirror of each remote, which the owner's git keeps current.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "owner/bridge/caller.h"
#include "owner/bridge/owners_git.h"
#include "owner/bridge/request.h"

namespace agentuser::owner::bridge {

/// A repository that lasts for one request.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Any number of threads may use it.
class GitService {
 public:
  /// Removes what an earlier bridge left half done.
  GitService();

  void serve(const Caller& caller, const BridgeConfig& config, const Request& request);

 private:
  struct Upstream {
    OwnersGit git;
    /// As the owner wrote it.
    std::string url;
  };

  /// LFS objects wait in its repository, and reach the server only if the push is allowed.
  struct OpenPush {
    std::string url;
    Scratch repository;
    std::uint64_t lfs_bytes = 0;
  };

  [[nodiscard]] Upstream choose(const Caller& caller, const BridgeConfig& config,
                                const Request& request) const;
  std::string update_mirror(const Caller& caller, const Upstream& upstream);
  void serve_push(const Caller& caller, const BridgeConfig& config, const Upstream& upstream);
  void keep_lfs_object(const Caller& caller, const Upstream& upstream, const Request& request);

  LentRemotes lent_;
  std::mutex mutex_;
  std::map<std::string, std::mutex> mirrors_;
  std::list<std::weak_ptr<OpenPush>> pushes_;
};

}  // namespace agentuser::owner::bridge
