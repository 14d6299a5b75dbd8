#include "root/daemon/housekeeping.h"

#include <sys/inotify.h>

#include "lib/base/cgroup.h"
#include "lib/base/symlinks.h"
#include "lib/journal/events.h"
#include "lib/net/address_monitor.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/runtime_files.h"
#include "root/accounts/pam_check.h"
#include "root/agents/turns.h"
#include "root/daemon/background.h"

namespace agentuser::root::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto kIdleLife = 10min;
/// For what sends no event, such as an owner's account expiring.
constexpr auto kLongestRest = 1min;
/// An agent can cause events without end.
constexpr auto kShortestRest = 250ms;
constexpr std::chrono::seconds kShortestRetryDelay = 2s;
constexpr std::chrono::seconds kLongestRetryDelay = 5min;

void stop_because(agents::Sandboxes& sandboxes, const agents::Record& record,
                  const std::string& reason) {
  journal::record_event(
      record.uid,
      {"stop", "stopped " + record.name.str() + ": " + reason, {{"agent", record.name.str()}}});
  sandboxes.stop(record);
}

void record_destruction(const agents::Record& record, const std::string& reason) {
  journal::record_event(record.uid, {"destroy",
                                     "destroyed " + record.name.str() + ": " + reason,
                                     {{"agent", record.name.str()}}});
}

/// Whether unreviewed changes keep the agent from being destroyed. One that was made for a single
/// command then becomes an ordinary agent. For an expired one this throws, so that it is tried
/// again.
bool is_kept_for_review(agents::Agent& agent, agents::Lifecycle& lifecycle) {
  agents::Record record = *agent.record();
  try {
    lifecycle.drop_reviewed_changes(record);
    return false;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kExists || !record.lease) throw;
  }
  record.lease.reset();
  agent.save(record);
  return true;
}

void follow_policy(agents::Sandboxes& sandboxes, agents::Agent& agent) {
  const auto record = agent.record();
  const agents::AgentPermit permit = agents::current_permit(agent);
  if (permit.refusal) {
    const Error refusal = from_error_reply(*permit.refusal);
    // An invalid policy keeps logins out, but says nothing about what is running.
    if (refusal.kind() == ErrorKind::kDenied) stop_because(sandboxes, *record, refusal.what());
    return;
  }
  if (const auto refusal = accounts::last_refusal_by_pam(record->owner_name, 30s))
    return stop_because(sandboxes, *record, refusal->what());
  try {
    if (sandboxes.update(*record, permit, agents::Occasion::kRoutine) == agents::Update::kStopped) {
      stop_because(sandboxes, *record, "the policy no longer allows its view or network");
    }
  } catch (const Error& error) {
    stop_because(sandboxes, *record, error.what());
  }
}

}  // namespace

Housekeeping::Housekeeping(bus::EventLoop& loop, const agents::AgentStore& store)
    : loop_(loop), store_(store), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  const auto wake_at_input = [this](int fd) {
    if (net::drain_notifications(fd)) wake();
    return true;
  };
  // Without inotify, changes are still found, by the next round.
  if (inotify_) loop.watch(duplicate(inotify_.get()), wake_at_input);
  loop.watch(net::open_address_monitor(), wake_at_input);
}

void Housekeeping::run(agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle) {
  for (;;) {
    alarm_.rest_until(next_round_);
    const auto began = std::chrono::steady_clock::now();
    round(sandboxes, lifecycle);
    // However many agents there are, this takes a tenth of one core at most.
    const auto cost =
        std::min<std::chrono::nanoseconds>(9 * (std::chrono::steady_clock::now() - began), 3s);
    std::this_thread::sleep_for(std::max<std::chrono::nanoseconds>(kShortestRest, cost));
  }
}

void Housekeeping::look_again_at(Time time) { next_round_ = std::min(next_round_, time); }

void Housekeeping::watch_file(const std::string& path, std::uint32_t events) {
  ::inotify_add_watch(inotify_.get(), path.c_str(), events);
}

/// The file is replaced by renaming and is often a symlink, so this watches the directory of each
/// link on the way. The file itself may be a mount, whose writes its directory does not see.
void Housekeeping::watch_resolv_conf() {
  const auto watch_holder = [this](const std::string& path) {
    watch_file(parent_path(path), IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_TO);
  };
  const auto real = resolve_path(net::kResolvConf, [&](const PathStep& step) {
    if (step.is_symlink()) watch_holder(step.path);
    return true;
  });
  if (real) watch_holder(*real);
  watch_file(net::kResolvConf, IN_CLOSE_WRITE);
}

void Housekeeping::round(agents::Sandboxes& sandboxes, agents::Lifecycle& lifecycle) {
  constexpr std::uint32_t kEdits = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB;
  next_round_ = current_time() + kLongestRest;
  watch_file(kConfigDirectory, kEdits);
  watch_file(join_path(kConfigDirectory, "policy.d"), kEdits);
  watch_resolv_conf();
  std::map<agents::AgentPtr, Watch> present;
  for (const auto& agent : store_.all()) {
    Watch& watch = present[agent] = std::move(watches_[agent]);
    if (!*watch.busy) run_and_log([&] { tend(agent, watch, sandboxes, lifecycle); });
  }
  watches_ = std::move(present);
}

void Housekeeping::tend(const agents::AgentPtr& agent, Watch& watch, agents::Sandboxes& sandboxes,
                        agents::Lifecycle& lifecycle) {
  // This is done even while the agent is locked, so that no limit event is missed.
  report_limits(*agent->record(), watch);
  const auto lock = agent->try_lock();
  if (!lock) return wait_for_lock(agent, watch, sandboxes);
  watch.locked_since.reset();
  const auto record = agent->record();
  sandboxes.end_abandoned_pause(*record);
  if (record->phase != agents::Phase::kReady) {
    return work_aside(agent, watch, [agent, record, &lifecycle] {
      lifecycle.recover(agent);
      if (record->unfinished) record_destruction(*record, "its project could now be made clean");
    });
  }
  if (const auto reason = reason_to_destroy(*agent, watch)) {
    sandboxes.stop(*record);
    return work_aside(agent, watch, [agent, record, reason, &lifecycle] {
      if (agent->record() != record) return;  // It was modified meanwhile; the next round decides.
      if (is_kept_for_review(*agent, lifecycle)) return;
      lifecycle.destroy(agent, agents::ignore_progress);
      record_destruction(*record, *reason);
    });
  }
  if (agents::state_of(*record) == agents::SandboxState::kStopped) {
    watch.idle_since.reset();
    return sandboxes.stop(*record);  // If its init died, the rest is still there.
  }
  // A process that outlives its login shows its end only by the removal of its scope.
  if (agent->has_turn) watch_file(record->units().cgroup(), IN_DELETE | IN_ONESHOT);
  if (agent->has_turn && agents::login_scopes(*record).empty()) {
    in_background([agent] { agents::end_turn_if_idle(*agent); });
    look_again_at(current_time() + 1s);
  }
  if (agent->logins > 0 || !agents::login_scopes(*record).empty()) {
    watch.idle_since.reset();
  } else {
    watch.idle_since = std::max(watch.idle_since.value_or(current_time()),
                                agents::last_used(record->name).value_or(Time()));
    if (current_time() - *watch.idle_since >= kIdleLife)
      return stop_because(sandboxes, *record, "idle for ten minutes");
  }
  follow_policy(sandboxes, *agent);
}

/// An owner who keeps the agent busy must not put off its expiry or a new policy, so after a few
/// attempts this joins the queue.
void Housekeeping::wait_for_lock(const agents::AgentPtr& agent, Watch& watch,
                                 agents::Sandboxes& sandboxes) {
  look_again_at(current_time() + 1s);
  if (!watch.locked_since) watch.locked_since = current_time();
  if (current_time() - *watch.locked_since < 5s ||
      agents::state_of(*agent->record()) == agents::SandboxState::kStopped) {
    return;
  }
  watch.locked_since.reset();
  work_aside(agent, watch, [agent, &sandboxes] { follow_policy(sandboxes, *agent); });
}

std::optional<std::string> Housekeeping::reason_to_destroy(agents::Agent& agent, Watch& watch) {
  if (const auto lease = agent.record()->lease) {
    Fd process = lease->open();
    if (!process) return "the command that it was made for has ended";
    if (!std::exchange(watch.lease_watched, true)) {
      loop_.watch(std::move(process), [this](int /*fd*/) {
        wake();
        return false;
      });
    }
  }
  const auto expiry = agents::current_permit(agent).expires;
  if (expiry && *expiry <= current_time()) return "it expired";
  if (expiry) look_again_at(*expiry);
  return std::nullopt;
}

/// Walking a tree can take minutes or hang, and other agents must not wait for that.
void Housekeeping::work_aside(const agents::AgentPtr& agent, Watch& watch,
                              std::function<void()> work) {
  if (current_time() < watch.retry->after) return look_again_at(watch.retry->after);
  *watch.busy = true;
  in_background([this, agent, busy = watch.busy, retry = watch.retry, work = std::move(work)] {
    retry->delay = std::clamp(2 * retry->delay, kShortestRetryDelay, kLongestRetryDelay);
    run_and_log([&] {
      const auto lock = agent->lock();
      work();
      *retry = {};
    });
    retry->after = current_time() + retry->delay;
    *busy = false;
    wake();
  });
}

void Housekeeping::report_limits(const agents::Record& record, Watch& watch) {
  const Cgroup slice(record.units().cgroup());
  const std::uint64_t kills = slice.count("memory.events", "oom_kill");
  const std::uint64_t forks = slice.count("pids.events", "max");
  watch_file(slice.directory() + "/memory.events", IN_MODIFY);
  watch_file(slice.directory() + "/pids.events", IN_MODIFY);
  // The counts start again with each sandbox.
  if (kills < watch.memory_kills) watch.memory_kills = 0;
  if (forks < watch.refused_forks) watch.refused_forks = 0;

  const auto report = [&](const std::string& limit, std::uint64_t count, const std::string& what) {
    journal::record_event(record.uid,
                          {"limit",
                           what + (count > 1 ? " (" + std::to_string(count) + " times)" : ""),
                           {{"limit", limit}, {"count", std::to_string(count)}}});
    hint_to_bridge(RuntimeFiles(record.uid).gateway, std::string(kLimitHint) + " " + limit);
  };
  if (kills > watch.memory_kills) {
    report("memory", kills - std::exchange(watch.memory_kills, kills),
           "a process was killed at the memory limit");
  }
  if (forks == watch.refused_forks) return;
  if (current_time() - watch.last_fork_report < 10s)
    return look_again_at(watch.last_fork_report + 10s);
  watch.last_fork_report = current_time();
  report("tasks", forks - std::exchange(watch.refused_forks, forks),
         "a new process or thread was refused at the task limit");
}

}  // namespace agentuser::root::daemon
