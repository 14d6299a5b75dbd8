// Freezes the agent that is filling a filesystem, before that harms anybody else.
#pragma once

#include "root/agents/sandboxes.h"

namespace agentuser::root::daemon {

class SpaceGuard {
 public:
  struct Space {
    /// For people, so without what the filesystem keeps for root.
    std::uint64_t free = 0;
    std::uint64_t size = 0;
  };

  explicit SpaceGuard(const agents::AgentStore& store) : store_(store) {}

  /// Asks for a round soon. Any thread may call it.
  void wake() { alarm_.wake(); }
  /// Never returns.
  void run(agents::Sandboxes& sandboxes);

 private:
  using Amounts = std::map<agents::AgentPtr, std::uint64_t>;

  /// A filesystem, as it was when blame last began to be counted.
  struct Watched {
    std::future<Space> probe;
    std::optional<std::uint64_t> free;
    Amounts written;
  };

  /// Returns how many bytes can go before any filesystem is low.
  std::uint64_t round(agents::Sandboxes& sandboxes);
  /// fallocate() takes space without writing. A home shows that, from its second measure on. This
  /// can take long, so it has a thread of its own.
  void compare_homes(agents::Sandboxes& sandboxes, const std::vector<agents::AgentPtr>& running);
  /// The agent that did most, if agents did much, to take `fall` bytes.
  static agents::AgentPtr blame(const Amounts& before, const Amounts& now, std::uint64_t fall);

  const agents::AgentStore& store_;
  Alarm alarm_;
  /// By a directory on it.
  std::map<std::string, Watched> watched_;
  /// The rest belongs to compare_homes().
  std::mutex comparing_;
  Time compared_;
  Amounts held_;
  std::uint64_t free_at_comparison_ = 0;
};

/// For `doctor`. Names nothing but agents and the daemon's own directories.
std::vector<Problem> space_problems(const agents::AgentStore& store);

}  // namespace agentuser::root::daemon
