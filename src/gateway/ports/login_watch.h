// Whether the agent has any process: a login's scope lasts as long as one of its processes does.
#pragma once

#include "gateway/loop.h"

namespace agentuser::gateway::ports {

class LoginWatch {
 public:
  /// `on_change` is called whenever a scope may have come or gone.
  LoginWatch(const Executor& executor, std::function<void()> on_change);

  /// This is also true if the agent's slice cannot be watched.
  [[nodiscard]] bool has_logins() const { return has_logins_; }

 private:
  Task<> follow();
  void refresh();

  /// The agent's slice, which holds the gateway's own cgroup too.
  std::string slice_;
  asio::posix::stream_descriptor inotify_;
  std::function<void()> on_change_;
  bool has_logins_ = true;
};

}  // namespace agentuser::gateway::ports
