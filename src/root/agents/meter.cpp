#include "root/agents/meter.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <thread>

#include "lib/base/cgroup.h"
#include "lib/net/address_monitor.h"
#include "lib/protocol/runtime_files.h"
#include "root/accounts/disk.h"

namespace agentuser::root::agents {
namespace {

/// With the name, because a removed person's uid can be given to someone else.
std::string owner_key(uid_t uid, const std::string& name) {
  return fmt::format("{} {}", uid, name);
}

bool is_started(const Record& record) { return path_exists(RuntimeFiles(record.uid).started); }

}  // namespace

Meter::Meter(bus::EventLoop& loop, const AgentStore& store)
    : store_(store), inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), log_(kUsageDirectory) {
  // Without inotify, the next round still finds what was spent.
  if (!inotify_) return;
  loop.watch(duplicate(inotify_.get()), [this](int fd) {
    if (net::drain_notifications(fd)) alarm_.wake();
    return true;
  });
}

void Meter::run() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point next_save;;) {
    const auto began = Clock::now();
    std::unique_lock lock(mutex_);
    note_running();
    for (const AgentPtr& agent : store_.all()) {
      if (is_started(*agent->record())) run_and_log([&] { write_allowance(*agent->record()); });
    }
    const bool needs_saving = log_.needs_saving();
    lock.unlock();
    const auto cost = Clock::now() - began;
    const bool is_due = needs_saving && began >= next_save;
    if (is_due) next_save = began + (save() ? 2s : 30s);
    const auto next = needs_saving && !is_due ? next_save : began + 30s;
    // However many agents spend, this takes a tenth of one core at most.
    std::this_thread::sleep_for(std::clamp<Clock::duration>(9 * cost, 20ms, 3s));
    alarm_.rest_until(next);
  }
}

void Meter::begin(const Record& record) {
  const std::scoped_lock lock(mutex_);
  // Only root and this agent's gateway have a way to the file.
  replace_file(RuntimeFiles(record.uid).counts, std::string(sizeof(GatewayCounts), '\0'), 0666);
  log_.forget(std::to_string(record.uid));
  alarm_.wake();
}

void Meter::set_budgets(const Record& record, const Limits& own, const Limits& owners) {
  const std::scoped_lock lock(mutex_);
  limits_[record.uid] = {own, owners};
  note(record);
  write_allowance(record);
}

void Meter::read(const Record& record) {
  const std::scoped_lock lock(mutex_);
  run_and_log([&] { note(record); });
  alarm_.wake();
}

bool Meter::save() {
  const std::scoped_lock one_at_a_time(saving_);
  std::unique_lock lock(mutex_);
  return log_.is_saved() || run_and_log([&] { log_.save(current_time(), &lock); }) == 0;
}

void Meter::follow_renaming(const Record& record, const std::string& new_name) {
  std::unique_lock lock(mutex_);
  log_.rename(owner_key(record.owner_uid, record.owner_name),
              owner_key(record.owner_uid, new_name));
  lock.unlock();
  save();
}

void Meter::note(const Record& record) {
  const std::string path = RuntimeFiles(record.uid).counts;
  // A gateway touches the file when it has counted tokens.
  ::inotify_add_watch(inotify_.get(), path.c_str(), IN_ATTRIB);
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  GatewayCounts counts;
  if (file) check(::read(file.get(), &counts, sizeof counts), "read", path);
  log_.note(std::to_string(record.uid), owner_key(record.owner_uid, record.owner_name),
            record.name.str(),
            {Cgroup(record.units().cgroup()).count("cpu.stat", "usage_usec"), counts.bytes_sent,
             counts.bytes_received, counts.input_tokens, counts.output_tokens},
            current_time());
}

void Meter::note_running() {
  for (const AgentPtr& agent : store_.all()) {
    if (is_started(*agent->record())) run_and_log([&] { note(*agent->record()); });
  }
  std::erase_if(limits_, [this](const auto& entry) {
    if (path_exists(RuntimeFiles(entry.first).directory)) return false;
    log_.forget(std::to_string(entry.first));
    return true;
  });
}

std::vector<BudgetRow> Meter::budget_rows(const Record& record, const Limits& own,
                                          const Limits& owners) const {
  const std::string owner = owner_key(record.owner_uid, record.owner_name);
  const Time now = current_time();
  std::vector<BudgetRow> rows;
  for (const auto& [scope, budget] : {std::pair{"owner", owners.tokens}, {"agent", own.tokens}}) {
    // An agent with no budget of its own has been given its owner's.
    if (!budget || (!rows.empty() && budget == owners.tokens)) continue;
    BudgetRow row{scope, std::string(kPeriodNames.at(static_cast<std::size_t>(budget->period))),
                  budget->tokens, 0, format_time(start_of(budget->period, now, 1))};
    auto used = log_.since(start_of(budget->period, now), owner);
    for (const auto& [name, counts] : used[owner])
      row.used += row.scope == "owner" || name == record.name.str() ? counts.tokens() : 0;
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<BudgetRow> Meter::budgets(const Record& record, const Limits& own,
                                      const Limits& owners) {
  const std::scoped_lock lock(mutex_);
  if (is_started(record)) note(record);
  return budget_rows(record, own, owners);
}

void Meter::write_allowance(const Record& record) const {
  // After a restart of the daemon, the earlier allowance holds until the limits are known again.
  if (!limits_.contains(record.uid)) return;
  const auto& [own, owners] = limits_.at(record.uid);
  const std::vector<BudgetRow> rows = budget_rows(record, own, owners);
  const std::string path = join_path(RuntimeFiles(record.uid).gateway, kAllowanceName);
  if (rows.empty()) return remove_file(path);
  const auto left = [](const BudgetRow& row) {
    return row.tokens - std::min(row.tokens, row.used);
  };
  const BudgetRow tightest = std::ranges::min(rows, {}, left);
  const std::string text = public_json(Allowance{
      log_.noted(std::to_string(record.uid)).tokens() + left(tightest),
      fmt::format("{} has used up the token budget of {} a {}, which {} sets. It renews at {}",
                  tightest.scope == "owner" ? record.owner_name : record.name.user(),
                  tightest.tokens, tightest.period,
                  tightest.scope == "owner" ? "the policy's ceiling.tokens" : "limits.tokens",
                  tightest.renews_at)});
  if (read_file_if_present(path) != text) replace_file(path, text, 0644);
}

std::vector<UsageRow> Meter::report(Time since, const std::optional<Identity>& owner) {
  const auto wanted = owner ? std::optional(owner_key(owner->uid, owner->name)) : std::nullopt;
  std::unique_lock lock(mutex_);
  note_running();
  auto used = log_.since(since, wanted);
  lock.unlock();
  std::map<std::pair<std::string, std::string>, std::uint64_t> disks;
  for (const AgentPtr& agent : store_.all()) {
    const auto record = agent->record();
    const std::string key = owner_key(record->owner_uid, record->owner_name);
    if (wanted && key != *wanted) continue;
    used[key].try_emplace(record->name.str());
    std::uint64_t& bytes = disks[{key, record->name.str()}];
    run_and_log([&] { bytes = disk_bytes_of(*agent); });
  }
  std::vector<UsageRow> rows;
  for (const auto& [key, names] : used) {
    for (const auto& [name, counts] : names) {
      const auto disk = disks.find({key, name});
      rows.push_back(
          {name, key.substr(key.find(' ') + 1), static_cast<double>(counts.cpu_microseconds) / 1e6,
           disk == disks.end() ? 0 : disk->second, counts.bytes_sent, counts.bytes_received,
           counts.input_tokens, counts.output_tokens, disk == disks.end()});
    }
  }
  return rows;
}

std::optional<std::int64_t> last_denial_of(const Record& record) {
  const Fd file(::open(RuntimeFiles(record.uid).counts.c_str(), O_RDONLY | O_CLOEXEC));
  GatewayCounts counts;
  if (::read(file.get(), &counts, sizeof counts) != sizeof counts) return std::nullopt;
  return counts.last_denial;
}

std::uint64_t disk_bytes_of(Agent& agent) {
  using namespace std::chrono_literals;
  const std::scoped_lock lock(agent.disk.measuring);
  const auto record = agent.record();
  const Time began = current_time();
  const bool runs = is_started(*record);
  // While it does not run, little can change.
  const bool is_still =
      !runs && last_used(record->name) < agent.disk.measured - 1s && !agent.disk.ran;
  const auto wait = agent.disk.cost * (is_still ? 1000 : 20);
  if (began >= agent.disk.measured &&
      began < agent.disk.measured + std::min<Time::duration>(wait, 10min))
    return agent.disk.bytes;
  agent.disk.bytes = accounts::Disk(record->name, record->uid).measure();
  agent.disk.measured = current_time();
  agent.disk.cost = agent.disk.measured - began;
  agent.disk.ran = runs;
  return agent.disk.bytes;
}

}  // namespace agentuser::root::agents
