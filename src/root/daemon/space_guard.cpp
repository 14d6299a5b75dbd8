#include "root/daemon/space_guard.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>

#include "lib/base/cgroup.h"
#include "lib/journal/events.h"
#include "lib/protocol/bridge_socket.h"
#include "lib/protocol/runtime_files.h"
#include "root/accounts/disk.h"
#include "root/daemon/background.h"

namespace agentuser::root::daemon {
namespace {

constexpr std::uint64_t kMebibyte = 1U << 20U;
constexpr std::uint64_t kReserve = 16 * kMebibyte;
constexpr std::array kOwnDirectories{kHomesDirectory, kRecordsDirectory};

SpaceGuard::Space space_of(const std::string& directory) {
  struct statvfs status {};
  if (::statvfs(directory.c_str(), &status) < 0) return {};
  return {status.f_bavail * status.f_frsize, status.f_blocks * status.f_frsize};
}

std::uint64_t floor_of(SpaceGuard::Space space, std::uint64_t free_space) {
  return std::min(free_space, space.size / 20);
}

/// What the agent's processes, and those that they have waited for, have written to any disk. The
/// kernel counts this as they write, and with no cgroup controller.
std::uint64_t bytes_written_by(const agents::Record& record) {
  const Cgroup slice(record.units().cgroup());
  std::uint64_t written = 0;
  std::uint64_t cancelled = 0;
  auto members = slice.children(".scope");
  members.push_back(record.units().service("sandbox"));
  for (const std::string& member : members) {
    for (const pid_t pid : slice.child(member).processes()) {
      try {
        // The file is a list of keys and numbers, as a cgroup's are.
        const Cgroup process("/proc/" + std::to_string(pid));
        written += process.count("io", "write_bytes:");
        cancelled += process.count("io", "cancelled_write_bytes:");
      } catch (const SystemError&) {
        continue;  // It has just ended.
      }
    }
  }
  return written - std::min(written, cancelled);
}

/// One call can take all that is free before any round sees it. So a file holds some room, and
/// gives it up then, for everybody's records.
void tend_reserve(std::uint64_t free_space) {
  const SpaceGuard::Space space = space_of(kStateDirectory);
  if (space.free < kReserve / 8) return remove_file(kReserveFile);
  if (space.free < floor_of(space, free_space) + 2 * kReserve || path_exists(kReserveFile)) return;
  ::fallocate(open_file(kReserveFile, O_WRONLY | O_CREAT, 0600).get(), 0, 0, kReserve);
}

void freeze_for_filling(agents::Sandboxes& sandboxes, const agents::Record& record,
                        const std::string& directory, std::uint64_t free) {
  // A login may have slipped past an earlier freeze.
  if (agents::why_frozen(record)) return sandboxes.freeze_because(record, "");
  const std::string reason =
      fmt::format("it was filling the filesystem of {}, which had {} MiB left",
                  printable(directory), free / kMebibyte);
  journal::record_event(record.uid, {"limit",
                                     "froze " + record.name.str() + ": " + reason,
                                     {{"agent", record.name.str()}, {"limit", "free_space"}}});
  hint_to_bridge(RuntimeFiles(record.uid).gateway, std::string(kLimitHint) + " free_space");
  sandboxes.freeze_because(record, reason);
}

}  // namespace

void SpaceGuard::run(agents::Sandboxes& sandboxes) {
  using namespace std::chrono_literals;
  constexpr std::uint64_t kFastestBytesInAMillisecond = 4 * kMebibyte;
  for (;;) {
    const auto began = std::chrono::steady_clock::now();
    std::uint64_t room = 0;
    run_and_log([&] { room = round(sandboxes); });
    std::this_thread::sleep_for(100ms);
    // It looks again before the fastest disk could have got there.
    alarm_.rest_until(began + std::chrono::milliseconds(std::min<std::uint64_t>(
                                  room / kFastestBytesInAMillisecond, 60'000)));
  }
}

agents::AgentPtr SpaceGuard::blame(const Amounts& before, const Amounts& now, std::uint64_t fall) {
  std::pair<std::uint64_t, agents::AgentPtr> most;
  std::uint64_t total = 0;
  for (const auto& [agent, bytes] : now) {
    const std::uint64_t more =
        bytes - std::min(bytes, before.contains(agent) ? before.at(agent) : 0);
    total += more;
    most = std::max(most, {more, agent});
  }
  return total >= fall / 2 ? most.second : nullptr;
}

void SpaceGuard::compare_homes(agents::Sandboxes& sandboxes,
                               const std::vector<agents::AgentPtr>& running) {
  const std::unique_lock lock(comparing_, std::try_to_lock);
  if (!lock) return;
  const std::uint64_t free = space_of(kHomesDirectory).free;
  const std::uint64_t fall = std::max(std::exchange(free_at_comparison_, free), free) - free;
  Amounts before = std::exchange(held_, {});
  // What an agent did long ago says nothing about who is filling the disk now.
  if (current_time() - compared_ > std::chrono::minutes(2)) before.clear();
  for (const auto& agent : running) {
    held_[agent] = accounts::Disk(agent->record()->name, agent->record()->uid).measure();
    before.try_emplace(agent, held_[agent]);
  }
  compared_ = current_time();
  const agents::AgentPtr filler = fall < kMebibyte ? nullptr : blame(before, held_, fall);
  if (filler && !agents::login_scopes(*filler->record()).empty())
    freeze_for_filling(sandboxes, *filler->record(), kHomesDirectory, free);
}

std::uint64_t SpaceGuard::round(agents::Sandboxes& sandboxes) {
  using namespace std::chrono_literals;
  std::map<std::string, std::vector<agents::AgentPtr>> writers;
  for (const agents::AgentPtr& agent : store_.all()) {
    const auto record = agent->record();
    if (!path_exists(RuntimeFiles(record->uid).started)) continue;
    for (const char* directory : kOwnDirectories) writers[directory].push_back(agent);
    for (const SharedTree& tree : record->grant.trees)
      writers[tree.mount_point.value_or(tree.path)].push_back(agent);
  }
  std::erase_if(watched_, [&](const auto& entry) { return !writers.contains(entry.first); });
  if (writers.empty()) return UINT64_MAX;

  const std::uint64_t free_space = writers.begin()->second.front()->free_space;
  std::uint64_t room = UINT64_MAX;
  for (const auto& [directory, present] : writers) {
    Watched& watched = watched_[directory];
    // A file server may never answer, and the other filesystems must not wait for it.
    const bool was_asked = watched.probe.valid();
    if (!was_asked) {
      auto task = std::make_shared<std::packaged_task<Space()>>(
          [path = directory] { return space_of(path); });
      watched.probe = task->get_future();
      in_background([task] { (*task)(); });
    }
    if (watched.probe.wait_for(was_asked ? 0ms : 100ms) != std::future_status::ready) {
      room = std::min(room, 1024 * kMebibyte);
      continue;
    }
    const Space space = watched.probe.get();
    const std::uint64_t floor = floor_of(space, free_space);
    if (floor == 0) continue;
    room = std::min(room, space.free - std::min(space.free, floor));
    const std::uint64_t before = watched.free.value_or(space.free);
    const std::uint64_t fall = before - std::min(before, space.free);
    // Ordinary work goes on while a filesystem is low, until it has taken a good part of the rest.
    const bool is_filling =
        space.free < floor && fall >= std::max(std::min(before / 2, floor / 4), kMebibyte);
    const bool is_quiet =
        space.free < before + kMebibyte && (space.free < floor || fall < kMebibyte);
    if (watched.free && !is_filling && is_quiet) continue;

    const Amounts written = std::exchange(watched.written, {});
    for (const auto& agent : present) watched.written[agent] = bytes_written_by(*agent->record());
    watched.free = space.free;
    if (!is_filling) continue;
    if (const agents::AgentPtr filler = blame(written, watched.written, fall)) {
      freeze_for_filling(sandboxes, *filler->record(), directory, space.free);
    } else if (directory == kHomesDirectory) {
      in_background([this, &sandboxes, running = present] { compare_homes(sandboxes, running); });
    }
  }
  tend_reserve(free_space);
  return room;
}

std::vector<Problem> space_problems(const agents::AgentStore& store) {
  std::vector<Problem> problems;
  std::uint64_t free_space = 0;
  for (const agents::AgentPtr& agent : store.all()) {
    const std::string name = agent->record()->name.str();
    free_space = std::max<std::uint64_t>(free_space, agent->free_space);
    if (agents::why_frozen(*agent->record()))
      problems.push_back(
          {name + " was frozen because it was filling a filesystem", "agentuser status " + name});
  }
  for (const char* directory : kOwnDirectories) {
    const SpaceGuard::Space space = space_of(directory);
    // Giving up the reserve has not solved anything.
    const std::uint64_t floor = floor_of(space, free_space);
    if (floor == 0 || space.free >= floor + (path_exists(kReserveFile) ? 0 : kReserve)) continue;
    std::pair<std::uint64_t, std::string> largest;
    for (const agents::AgentPtr& agent : store.all()) {
      run_and_log([&] {
        largest = std::max(largest, {agents::disk_bytes_of(*agent), agent->record()->name.str()});
      });
    }
    problems.push_back(
        {fmt::format("the filesystem of {} has {} MiB left, and the largest agent there is {}",
                     directory, space.free / kMebibyte, largest.second),
         "sudo agentuser list --all"});
    break;
  }
  return problems;
}

}  // namespace agentuser::root::daemon
