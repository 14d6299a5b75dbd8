// Starting, entering, updating and stopping sandboxes. What runs is read from the system each time,
// so a restarted daemon finds its sandboxes as they are.
#pragma once

#include "root/agents/live_settings.h"
#include "root/agents/meter.h"
#include "root/sandbox/filter.h"
#include "root/sandbox/mount_plan.h"
#include "root/units/systemd.h"

namespace agentuser::root::agents {

enum class SandboxState { kStopped, kRunning, kFrozen };

SandboxState state_of(const Record& record);
/// The scopes of the agent's logins, and of what they left running.
std::vector<std::string> login_scopes(const Record& record);

/// What the planner recorded at the start of the sandbox. Empty if it is stopped.
std::optional<Opaque> started_with(const Record& record);

/// Why the daemon froze the agent and left it so, as the error that its logins get.
std::optional<Error> why_frozen(const Record& record);

/// Whether the caller has just changed the agent, or is only checking on it.
enum class Occasion { kChange, kRoutine };
/// What became of a sandbox that had to follow new settings.
enum class Update { kFollows, kKeepsOldView, kStopped };

/// What a process needs to enter a sandbox.
struct Entry {
  Fd init;
  Fd filter;
};

class Sandboxes {
 public:
  Sandboxes(const AgentStore& store, units::Systemd& systemd, Meter& meter,
            std::function<void(const AgentName&)> on_change);

  /// Starts the sandbox if need be, and moves the login's process into a scope of its own, if it
  /// still `is_waiting`. Takes the agent's lock; the caller of every other function here holds it.
  /// If a tree may have been replaced, it first calls `follow_trees` under that lock.
  Entry admit(Agent& agent, const units::LoginName& login, const std::function<bool()>& is_waiting,
              const std::function<void()>& follow_trees);
  /// Makes a running sandbox follow `permit`, or stops it if it cannot. `tools` is an OwnerTools
  /// that is newer than the sandbox. In a routine update, a sandbox that follows these facts
  /// already runs on while the planner is down.
  Update update(const Record& record, const AgentPermit& permit, Occasion occasion,
                const std::optional<Opaque>& tools = {});
  /// Runs `work`, which may replace what the keeper has recorded, with the keeper out of the way.
  void without_keeper(const Record& record, const std::function<void()>& work);
  void stop(const Record& record);
  /// For what is left of an agent that has no record.
  void stop(
      uid_t owner, uid_t agent,
      const std::function<void(bool are_final)>& read_counts = [](bool) {});
  void set_frozen(const Record& record, bool frozen);
  /// This cannot wait for the agent's lock. Without it, a login that is just beginning or the end
  /// of a pause can let a process run on, and the caller then freezes the agent again, with no new
  /// `reason`.
  void freeze_because(const Record& record, const std::string& reason);
  /// Runs `work` while none of the agent's processes does.
  void while_frozen(const Record& record, const std::function<void()>& work);
  /// Thaws a sandbox that an earlier daemon left in while_frozen().
  void end_abandoned_pause(const Record& record);

 private:
  /// The agent counts as running for as long as the result lives. Throws if there is no room.
  [[nodiscard]] std::shared_ptr<void> reserve_place(const Record& record, const Permit& permit);
  void start(const Record& record, const AgentPermit& permit);
  std::future<void> begin_init(const Record& record, const sandbox::PlanInput& input,
                               sandbox::FilterChoices filter);
  void start_keeper(const Record& record, const Grant& grant);
  void apply(const Record& record, const LiveSettings& live);
  Entry enter(const Record& record, const Permit& permit, const units::LoginName& login,
              const std::function<bool()>& is_waiting);
  std::string filter_for(sandbox::FilterChoices choices);
  bool follows(uid_t agent, const AgentFacts& facts);
  void remember(uid_t agent, std::optional<LiveSettings> live);

  const AgentStore& store_;
  units::Systemd& systemd_;
  Meter& meter_;
  std::function<void(const AgentName&)> on_change_;
  /// An owner's slice is started and stopped under this, since their agents share it.
  std::mutex slices_;
  std::mutex places_;
  std::set<uid_t> starting_;
  std::mutex caches_;
  std::map<uid_t, LiveSettings> applied_;
  std::map<std::tuple<bool, bool, RootLevel>, std::string> filters_;
};

}  // namespace agentuser::root::agents
