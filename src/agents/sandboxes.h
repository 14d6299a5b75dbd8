// Starting, entering, updating and stopping sandboxes. What runs is read from the system each time,
// so a restarted daemon finds its sandboxes as they are.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "agents/live_settings.h"
#include "agents/registry.h"
#include "sandbox/filter.h"
#include "sandbox/mount_plan.h"
#include "units/cgroup.h"
#include "units/systemd.h"

namespace agentuser {

enum class SandboxState { kStopped, kRunning, kFrozen };

SandboxState state_of(const Record& record);
/// The scopes of the agent's logins, and of what they left running.
std::vector<std::string> login_scopes(const Record& record);

/// What a process needs to enter a sandbox.
struct Entry {
  Fd init;
  Fd filter;
};

class Sandboxes {
 public:
  Sandboxes(const Registry& registry, Systemd& systemd,
            std::function<void(const AgentName&)> on_change);

  /// Starts the sandbox if need be, and moves the login's process into a scope of its own, if it
  /// still `is_waiting`. Takes the agent's lock; the caller of every other function here holds it.
  Entry admit(Agent& agent, const LoginName& login, const std::function<bool()>& is_waiting);
  /// Makes a running sandbox follow `terms`. Returns false if it had to be stopped instead.
  bool update(const Record& record, const Terms& terms);
  /// Runs `work`, which may replace what the keeper has recorded, with the keeper out of the way.
  void without_keeper(const Record& record, const std::function<void()>& work);
  void stop(const Record& record);
  /// For what is left of an agent that has no record.
  void stop(uid_t owner, uid_t agent);
  void set_frozen(const Record& record, bool frozen);
  /// Runs `work` while none of the agent's processes does.
  void while_frozen(const Record& record, const std::function<void()>& work);
  /// Thaws a sandbox that an earlier daemon left in while_frozen().
  void end_abandoned_pause(const Record& record);

 private:
  void start(const Record& record, const Terms& terms);
  void start_init(const Record& record, const Terms& terms, const PlanInput& input);
  void apply(const Record& record, const LiveSettings& live);
  Entry enter(const Record& record, const Terms& terms, const LoginName& login,
              const std::function<bool()>& is_waiting);
  std::string filter_for(const Settings& settings);
  void remember(uid_t agent, std::optional<LiveSettings> live);

  const Registry& registry_;
  Systemd& systemd_;
  std::function<void(const AgentName&)> on_change_;
  /// An owner's slice is started and stopped under this, since their agents share it.
  std::mutex slices_;
  std::mutex caches_;
  std::map<uid_t, LiveSettings> applied_;
  std::map<std::pair<bool, bool>, std::string> filters_;
};

}  // namespace agentuser
