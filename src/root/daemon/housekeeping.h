// What the daemon does unasked: recovery, expiry, following the policy and the workstation's
// network, stopping idle sandboxes, and noticing when a limit acts.
#pragma once

#include "root/agents/lifecycle.h"

namespace agentuser::root::daemon {

class Housekeeping {
 public:
  Housekeeping(bus::EventLoop& loop, const agents::AgentStore& store);

  /// Asks for a round soon. Any thread may call it.
  void wake() { alarm_.wake(); }
  /// Never returns.
  void run(agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle);

 private:
  /// When work that failed is tried again.
  struct Retry {
    Time after;
    std::chrono::seconds delay{};
  };
  /// What is remembered about an agent between rounds.
  struct Watch {
    bool lease_watched = false;
    /// Set while a thread of its own works on it, which then owns `retry`.
    std::shared_ptr<std::atomic<bool>> busy = std::make_shared<std::atomic<bool>>(false);
    std::shared_ptr<Retry> retry = std::make_shared<Retry>();
    std::optional<Time> idle_since;
    std::optional<Time> locked_since;
    /// The kernel's counts, as last seen in the sandbox that is running.
    std::uint64_t memory_kills = 0;
    std::uint64_t refused_forks = 0;
    Time last_fork_report;
  };

  void round(agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle);
  void tend(const agents::AgentPtr& agent, Watch& watch, agents::Sandboxes& sandboxes,
            agents::Lifecycle& lifecycle);
  void wait_for_lock(const agents::AgentPtr& agent, Watch& watch, agents::Sandboxes& sandboxes);
  /// Why the agent's time is up, or nothing.
  std::optional<std::string> reason_to_destroy(agents::Agent& agent, Watch& watch);
  void work_aside(const agents::AgentPtr& agent, Watch& watch, std::function<void()> work);
  void report_limits(const agents::Record& record, Watch& watch);
  void watch_file(const std::string& path, std::uint32_t events);
  void watch_resolv_conf();
  void look_again_at(Time time);

  bus::EventLoop& loop_;
  const agents::AgentStore& store_;
  Fd inotify_;

  Alarm alarm_;
  /// The rest belongs to the thread that calls run().
  std::map<agents::AgentPtr, Watch> watches_;
  Time next_round_;
};

}  // namespace agentuser::root::daemon
