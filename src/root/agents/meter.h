// Counts what sandboxes use, and keeps their gateways told of what is left of the token budgets.
// Any thread may call it.
#pragma once

#include "lib/base/alarm.h"
#include "lib/bus/event_loop.h"
#include "lib/protocol/usage.h"
#include "root/agents/agent_store.h"
#include "root/agents/usage_log.h"

namespace agentuser::root::agents {

class Meter {
 public:
  Meter(bus::EventLoop& loop, const AgentStore& store);
  /// Never returns.
  void run();

  /// For a sandbox that is starting, before its gateway does.
  void begin(const Record& record);
  void set_budgets(const Record& record, const Limits& own, const Limits& owners);
  /// Reads a sandbox's counts now, because they are about to go.
  void read(const Record& record);
  /// Returns once what was read is on the disk, or false if it cannot be.
  bool save();
  void follow_renaming(const Record& record, const std::string& new_name);

  [[nodiscard]] std::vector<BudgetRow> budgets(const Record& record, const Limits& own,
                                               const Limits& owners);
  /// With `owner`, only that person's.
  [[nodiscard]] std::vector<UsageRow> report(Time since, const std::optional<Identity>& owner);

 private:
  // The callers of these hold the mutex.
  void note(const Record& record);
  void note_running();
  [[nodiscard]] std::vector<BudgetRow> budget_rows(const Record& record, const Limits& own,
                                                   const Limits& owners) const;
  void write_allowance(const Record& record) const;

  const AgentStore& store_;
  Fd inotify_;
  Alarm alarm_;
  std::mutex saving_;
  std::mutex mutex_;
  UsageLog log_;
  /// By uid: the agent's limits, and its owner's.
  std::map<uid_t, std::pair<Limits, Limits>> limits_;
};

/// That of GatewayCounts, if the sandbox runs and has one.
std::optional<std::int64_t> last_denial_of(const Record& record);

/// What the agent's home and review layer hold. A recent measure is used again, the longer the more
/// it took to make.
std::uint64_t disk_bytes_of(Agent& agent);

}  // namespace agentuser::root::agents
