#include "root/agents/usage_log.h"

#include "lib/base/calendar.h"
#include "lib/base/files.h"

namespace agentuser::root::agents {
namespace {

/// No budget looks further back, so these days stay in memory.
constexpr std::chrono::days kRecent{32};

}  // namespace

Counts& Counts::operator+=(const Counts& more) {
  cpu_microseconds += more.cpu_microseconds;
  bytes_sent += more.bytes_sent;
  bytes_received += more.bytes_received;
  input_tokens += more.input_tokens;
  output_tokens += more.output_tokens;
  return *this;
}

Counts Counts::beyond(const Counts& other) const {
  const auto excess = [&](std::uint64_t Counts::*count) {
    return std::max(this->*count, other.*count) - other.*count;
  };
  return {excess(&Counts::cpu_microseconds), excess(&Counts::bytes_sent),
          excess(&Counts::bytes_received), excess(&Counts::input_tokens),
          excess(&Counts::output_tokens)};
}

UsageLog::UsageLog(std::string directory) : directory_(std::move(directory)) {
  for (const std::string& entry : list_directory(directory_)) {
    if (entry.ends_with(".json")) dates_.insert(entry.substr(0, entry.rfind('.')));
  }
  // A clock that was once wrong may have left a file for a day that has yet to come.
  const auto future = dates_.upper_bound(local_date(current_time()));
  if (future != dates_.begin()) noted_ = recent_day(*std::prev(future)).noted;
}

UsageLog::Day UsageLog::read_day(const std::string& date) const {
  Day day;
  // A damaged file costs its own day, and must not keep the daemon from starting.
  run_and_log([&] {
    const std::string path = join_path(directory_, date + ".json");
    if (const auto text = read_file_if_present(path, kMaxMessageBytes))
      day = decode_json<Day>(parse_json(*text, path, kMaxMessageBytes));
  });
  return day;
}

UsageLog::Day& UsageLog::recent_day(const std::string& date) const {
  return recent_.contains(date) ? recent_[date] : recent_[date] = read_day(date);
}

void UsageLog::note(const std::string& run, const std::string& owner, const std::string& name,
                    const Counts& totals, Time now) {
  const Counts more = totals.beyond(noted(run));
  if (more.fields() == Counts().fields()) return;
  const std::string date = local_date(now);
  CountsByName& names = recent_day(date).owners[owner];
  names[names.contains(name) || names.size() < kMostNames ? name : "(others)"] += more;
  noted_[run] += more;
  dates_.insert(date);
  unsaved_.insert(date);
  unsaved_microseconds_ += more.cpu_microseconds;
  needs_saving_ = needs_saving_ || unsaved_microseconds_ >= 1'000'000 ||
                  more.tokens() + more.bytes_sent + more.bytes_received > 0;
}

Counts UsageLog::noted(const std::string& run) const {
  return noted_.contains(run) ? noted_.at(run) : Counts();
}

void UsageLog::forget(const std::string& run) {
  needs_saving_ = noted_.erase(run) > 0 || needs_saving_;
}

std::map<std::string, CountsByName> UsageLog::since(Time time,
                                                    const std::optional<std::string>& owner) const {
  std::map<std::string, CountsByName> sums;
  const auto add = [&](const Day& day) {
    for (const auto& [holder, names] : day.owners) {
      if (owner && holder != *owner) continue;
      for (const auto& [name, counts] : names) sums[holder][name] += counts;
    }
  };
  const std::string first_recent = local_date(current_time() - kRecent);
  for (auto date = dates_.lower_bound(local_date(time)); date != dates_.end(); ++date)
    *date >= first_recent || recent_.contains(*date) ? add(recent_day(*date))
                                                     : add(read_day(*date));
  return sums;
}

void UsageLog::rename(const std::string& owner, const std::string& new_owner) {
  for (const std::string& date : dates_) {
    Day& day = recent_day(date);
    const auto old = day.owners.extract(owner);
    if (!old) continue;
    for (const auto& [name, counts] : old.mapped()) day.owners[new_owner][name] += counts;
    unsaved_.insert(date);
  }
  needs_saving_ = true;
}

void UsageLog::save(Time now, std::unique_lock<std::mutex>* held) {
  dates_.insert(local_date(now));
  unsaved_.insert(local_date(now));
  std::map<std::string, Json> days;
  for (const std::string& date : std::exchange(unsaved_, {})) {
    recent_day(date).noted = noted_;
    days[date] = encode_json(recent_day(date));
  }
  unsaved_microseconds_ = 0;
  needs_saving_ = false;
  if (held != nullptr) held->unlock();
  const int status = run_and_log([&] {
    for (const auto& [date, day] : days)
      replace_file(join_path(directory_, date + ".json"), dump_json(day), 0600);
  });
  if (held != nullptr) held->lock();
  if (status != 0) {
    for (const auto& day : days) unsaved_.insert(day.first);
    needs_saving_ = true;
    throw Error("the usage is kept in memory for now");
  }
  if (!unsaved_.empty()) return;
  recent_.erase(recent_.begin(), recent_.lower_bound(local_date(now - kRecent)));
  // They are counted and not dated, so that a wrong clock cannot delete them all.
  while (std::ssize(dates_) > kKept.count())
    remove_file(join_path(directory_, dates_.extract(dates_.begin()).value() + ".json"));
}

}  // namespace agentuser::root::agents
