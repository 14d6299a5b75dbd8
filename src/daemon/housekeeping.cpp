#include "daemon/housekeeping.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "base/files.h"
#include "base/locations.h"
#include "daemon/background.h"
#include "events/events.h"

namespace agentuser {
namespace {

using namespace std::chrono_literals;

constexpr auto kIdleLife = 10min;
/// For what sends no event, such as an owner's account expiring.
constexpr auto kLongestRest = 1min;
/// An agent can cause events without end.
constexpr auto kShortestRest = 250ms;
constexpr auto kRetryDelay = 5min;

void stop_because(Sandboxes& sandboxes, const Record& record, const std::string& reason) {
  record_event(
      record.uid,
      {"stop", "stopped " + record.name.str() + ": " + reason, {{"agent", record.name.str()}}});
  sandboxes.stop(record);
}

/// An agent made for one command becomes an ordinary one. An expired one throws, so it is tried
/// again.
bool is_kept_for_review(Agent& agent, Lifecycle& lifecycle) {
  Record record = *agent.record();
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

void follow_terms(Sandboxes& sandboxes, const Record& record) {
  try {
    if (!sandboxes.update(record, terms_of(record)))
      stop_because(sandboxes, record, "the policy no longer allows its view or network");
  } catch (const Error& error) {
    // An invalid policy keeps logins out, but says nothing about what is running.
    if ((error.kind() == ErrorKind::kDenied && policy_is_valid()) ||
        state_of(record) == SandboxState::kStopped) {
      stop_because(sandboxes, record, error.what());
    }
  }
}

}  // namespace

Housekeeping::Housekeeping(EventLoop& loop, const Registry& registry)
    : loop_(loop), registry_(registry), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  // Without inotify, changes are still found, by the next round.
  if (inotify_) {
    loop.watch(duplicate(inotify_.get()), [this](int fd) {
      std::array<char, 4096> ignored{};
      while (::read(fd, ignored.data(), ignored.size()) > 0) {
      }
      wake();
      return true;
    });
  }
  loop.watch(duplicate(network_.fd()), [this](int /*fd*/) {
    log_failure_of([this] {
      if (network_.changed()) wake();
    });
    return true;
  });
}

void Housekeeping::wake() {
  const std::scoped_lock lock(mutex_);
  wanted_ = true;
  woken_.notify_one();
}

void Housekeeping::run(Sandboxes& sandboxes, Lifecycle& lifecycle) {
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      woken_.wait_until(lock, next_round_, [this] { return wanted_; });
      wanted_ = false;
    }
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

void Housekeeping::round(Sandboxes& sandboxes, Lifecycle& lifecycle) {
  constexpr std::uint32_t kEdits = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB;
  next_round_ = current_time() + kLongestRest;
  watch_file(kConfigDirectory, kEdits);
  watch_file(join_path(kConfigDirectory, "policy.d"), kEdits);
  std::map<AgentPtr, Watch> present;
  for (const auto& agent : registry_.all()) {
    Watch& watch = present[agent] = std::move(watches_[agent]);
    if (!*watch.busy) log_failure_of([&] { tend(agent, watch, sandboxes, lifecycle); });
  }
  watches_ = std::move(present);
}

void Housekeeping::tend(const AgentPtr& agent, Watch& watch, Sandboxes& sandboxes,
                        Lifecycle& lifecycle) {
  // Even while it is locked, so that no limit event is missed.
  report_limits(*agent->record(), watch);
  const auto lock = agent->try_lock();
  if (!lock) return wait_for_lock(agent, watch, sandboxes);
  watch.locked_since.reset();
  const auto record = agent->record();
  sandboxes.end_abandoned_pause(*record);
  if (record->phase != Phase::kReady) {
    return work_aside(agent, watch, [agent, &lifecycle] { lifecycle.recover(agent); });
  }
  if (const auto reason = reason_to_destroy(*record, watch)) {
    sandboxes.stop(*record);
    return work_aside(agent, watch, [agent, record, reason, &lifecycle] {
      if (agent->record() != record) return;  // It was modified meanwhile; the next round decides.
      if (is_kept_for_review(*agent, lifecycle)) return;
      lifecycle.destroy(agent, ignore_progress);
      record_event(record->uid, {"destroy",
                                 "destroyed " + record->name.str() + ": " + *reason,
                                 {{"agent", record->name.str()}}});
    });
  }
  if (state_of(*record) == SandboxState::kStopped) {
    watch.idle_since.reset();
    return sandboxes.stop(*record);  // What is left if its init died.
  }
  if (agent->logins > 0 || !login_scopes(*record).empty()) {
    watch.idle_since.reset();
  } else {
    watch.idle_since = std::max(watch.idle_since.value_or(current_time()),
                                last_used(record->name).value_or(Time()));
    if (current_time() - *watch.idle_since >= kIdleLife)
      return stop_because(sandboxes, *record, "idle for ten minutes");
  }
  follow_terms(sandboxes, *record);
}

/// An owner who keeps the agent busy must not put off its expiry or a new policy, so after a few
/// attempts this joins the queue.
void Housekeeping::wait_for_lock(const AgentPtr& agent, Watch& watch, Sandboxes& sandboxes) {
  look_again_at(current_time() + 1s);
  if (!watch.locked_since) watch.locked_since = current_time();
  if (current_time() - *watch.locked_since < 5s ||
      state_of(*agent->record()) == SandboxState::kStopped) {
    return;
  }
  watch.locked_since.reset();
  work_aside(agent, watch, [agent, &sandboxes] { follow_terms(sandboxes, *agent->record()); });
}

std::optional<std::string> Housekeeping::reason_to_destroy(const Record& record, Watch& watch) {
  if (record.lease) {
    Fd process = record.lease->open();
    if (!process) return "the command that it was made for has ended";
    if (!std::exchange(watch.lease_watched, true)) {
      loop_.watch(std::move(process), [this](int /*fd*/) {
        wake();
        return false;
      });
    }
  }
  const auto expiry = expiry_of(record, lifetime_for(record));
  if (expiry && *expiry <= current_time()) return "it expired";
  if (expiry) look_again_at(*expiry);
  return std::nullopt;
}

/// Walking a tree can take minutes or hang, and other agents must not wait for that.
void Housekeeping::work_aside(const AgentPtr& agent, Watch& watch, std::function<void()> work) {
  if (current_time() < *watch.retry_after) return;
  *watch.busy = true;
  in_background(
      [this, agent, busy = watch.busy, retry_after = watch.retry_after, work = std::move(work)] {
        *retry_after = current_time() + kRetryDelay;
        log_failure_of([&] {
          const auto lock = agent->lock();
          work();
          *retry_after = Time();
        });
        *busy = false;
        wake();
      });
}

void Housekeeping::report_limits(const Record& record, Watch& watch) {
  const Cgroup slice(record.units().cgroup());
  const std::uint64_t kills = slice.count("memory.events", "oom_kill");
  const std::uint64_t forks = slice.count("pids.events", "max");
  watch_file(slice.directory() + "/memory.events", IN_MODIFY);
  watch_file(slice.directory() + "/pids.events", IN_MODIFY);
  // The counts start again with each sandbox.
  if (kills < watch.memory_kills) watch.memory_kills = 0;
  if (forks < watch.refused_forks) watch.refused_forks = 0;

  const auto report = [&](const std::string& limit, std::uint64_t count, const std::string& what) {
    record_event(record.uid, {"limit",
                              what + (count > 1 ? " (" + std::to_string(count) + " times)" : ""),
                              {{"limit", limit}, {"count", std::to_string(count)}}});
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

}  // namespace agentuser
