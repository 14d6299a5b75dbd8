#include "owner/keeper/keeper.h"

#include <malloc.h>
#include <poll.h>
#include <sys/un.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "lib/base/path_sets.h"
#include "owner/keeper/granter.h"
#include "owner/keeper/requests.h"
#include "owner/keeper/watcher.h"
#include "owner/scan/tree_scanner.h"

namespace agentuser::owner::keeper {
namespace {

using namespace std::chrono_literals;
using KeeperClock = std::chrono::steady_clock;
/// Maps each path that must be scanned again to whether what is below it must be too.
using Backlog = std::map<std::string, bool>;

/// Events are gathered for this long, so that a busy tree is not slowed by a scan for each one.
constexpr auto kGatherTime = 10ms;
/// Access is repaired between one and two of these delays after a change. By then most temporary
/// files have gone, and programs have finished with chmod, which an immediate repair could undo.
constexpr auto kRepairDelay = 150ms;
constexpr std::size_t kLargestBacklog = 20'000;

/// Thrown out of a long walk that no longer matters.
struct SandboxEnded {};

void announce_readiness() {
  const char* path = std::getenv("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path == nullptr) return;
  std::string_view(path).copy(address.sun_path, sizeof address.sun_path - 1);
  const Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  check(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address),
        "reach systemd");
  write_all(socket.get(), "READY=1");
}

/// Calls `look` for each path, except those that lie below a path that is looked at recursively.
void for_each_outermost(const Backlog& backlog,
                        const std::function<void(const std::string&, bool)>& look) {
  for (const auto& [path, recursive] : backlog) {
    bool included = false;
    for (auto above = parent_path(path); above != "/" && !included; above = parent_path(above)) {
      const auto found = backlog.find(above);
      included = found != backlog.end() && found->second;
    }
    if (!included) look(path, recursive);
  }
}

class Keeper {
 public:
  Keeper(const tree::Trees& trees, KeeperStart start)
      : trees_(trees),
        start_(std::move(start)),
        state_(parse_keeper_state(std::exchange(start_.stored, {}))),
        authorship_(config_, start_.quiet_until),
        watcher_(Fd(start_.fanotify), Fd(start_.event_reader)),
        scanner_({config_, trees, state_, authorship_,
                  [this](const tree::Inode& file, const std::string& path, bool every_write) {
                    watch(file, path, every_write);
                  },
                  [this](const tree::Inode& file, bool unlock) {
                    return ask_acl_helper(file, unlock);
                  }}) {
    if (start_.ledger < 0) return;
    granter_.emplace(
        Granter::Context{config_, trees, ledger_, state_.warnings,
                         [this](const std::string& path) { return scanner_.is_hidden(path); },
                         [this](const tree::Inode& file) { return ask_acl_helper(file, false); }});
  }

  void run() {
    watch_tops_and_covers();
    announce_readiness();
    // Until a directory is watched, nothing says who writes in it, and the agent is the likelier
    // author.
    if (start_.quiet_until != 0) authorship_.fallback_author = scan::Author::kAgent;
    try {
      while (!has_ended()) {
        process_changes();
        repair_access();
        store();
        wait();
      }
    } catch (const SandboxEnded&) {
      repair_all_ = false;
    }
    // If the event reader died by itself, the agent is still running. Fail, so that systemd
    // restarts the keeper.
    if (!wait_readable(start_.init, 1s)) throw Error("the keeper's event reader has ended");
    do {
      process_changes();
    } while (read_events() || !changed_.empty());
    if (store()) ask_process(start_.root, kSettledRequest);
  }

 private:
  void watch(const tree::Inode& file, const std::string& path, bool every_write) {
    if (!watcher_.watch(file, path, every_write))
      state_.warnings.add(WarningKind::kNotWatched, path);
  }

  /// Sets the watches that need no walk, so that they are in place before the first login.
  void watch_tops_and_covers() {
    for (const tree::OpenTree& tree : trees_.all()) watch(tree.top, tree.path, false);
    for (const Cover& cover : state_.covers) {
      const auto file = trees_.open_file(cover.path);
      if (file && file->is_directory()) watch(*file, cover.path, false);
    }
  }

  bool ask_acl_helper(const tree::Inode& file, bool unlock) const {
    return start_.acl_helper >= 0 &&
           ask_process(start_.acl_helper, unlock ? kUnlockRequest : kRepairRequest, {file.fd()});
  }

  [[nodiscard]] bool ask_root(char request, const Opaque& attached) const {
    return ask_process(start_.root, request, {memory_file(attached.bytes).get()});
  }

  [[nodiscard]] bool has_ended() const {
    return watcher_.has_lost_reader() || wait_readable(start_.init, 0ms);
  }

  /// Reads the waiting events, and returns whether there were any. When the owner replaces a
  /// covered file the kernel drops its cover, so that is mounted again before anything else.
  bool read_events() {
    bool had_events = false;
    bool uncovered = false;
    const auto take = [&](const TreeEvent& event) {
      changed_[event.path] |= event.replaced;
      authorship_.record_write(event.path, event.author);
      if (event.replaced) uncovered = erase_within(mounted_, event.path) || uncovered;
    };
    // The loop is bounded, because writes can come faster than they are read.
    constexpr int kMaxReads = 64;
    for (int reads = 0; reads < kMaxReads && changed_.size() < kLargestBacklog; ++reads) {
      if (!watcher_.read(take)) break;
      had_events = true;
      if (std::exchange(uncovered, false)) mount_covers();
    }
    if (watcher_.take_overflow()) {
      scan_all_ = true;
      mounted_.clear();
    }
    return had_events;
  }

  void mount_covers() {
    if (has_ended()) return;
    for (const Cover& cover : state_.covers) {
      // Under review the agent writes to a copy, and it is `apply` that protects a file.
      if (cover.kind != CoverKind::kHide && config_.is_under_review(cover.path)) continue;
      const auto [entry, added] = mounted_.try_emplace(cover.path, cover);
      if (!added && entry->second == cover) continue;
      entry->second = cover;
      if (cover.path.size() >= PATH_MAX || !ask_root(kCoverRequest, pack(cover))) {
        state_.warnings.add(WarningKind::kNotCovered, cover.path);
      }
    }
  }

  /// Judges what has changed, and queues it for repair.
  void process_changes() {
    read_events();
    tree::ProgressCounter counter([this](std::uint64_t) { read_events(); });
    const auto began = KeeperClock::now();
    if (scan_all_ && (began >= next_walk_ || has_ended())) {
      scan_all_ = false;
      scanner_.scan_all(counter);
      authorship_.fallback_author = scan::Author::kUnknown;
      repair_all_ = granter_.has_value();
      postpone_next_walk(began);
    }
    const Backlog changed = std::exchange(changed_, {});
    for_each_outermost(changed, [&](const std::string& path, bool recursive) {
      scanner_.scan(path, recursive, counter);
    });
    // A scan of a directory sees only what is there, so the guard is also told of what has gone.
    for (const auto& entry : changed) scanner_.notice_change(entry.first);
    if (!scanner_.update_covers()) scan_all_ = true;
    mount_covers();
    if (changed_.empty()) authorship_.clear();
    if (!granter_) return;
    if (repair_later_.empty() && repair_next_.empty())
      next_repair_ = KeeperClock::now() + kRepairDelay;
    for (const auto& [path, recursive] : changed) repair_later_[path] |= recursive;
    if (repair_later_.size() > kLargestBacklog) {
      repair_later_.clear();
      repair_all_ = true;
    }
  }

  /// Keeps whole walks to a fifth of the time, however often the tree calls for one.
  void postpone_next_walk(KeeperClock::time_point began) {
    const auto now = KeeperClock::now();
    next_walk_ = now + std::max<KeeperClock::duration>(4 * (now - began), 2 * kRepairDelay);
  }

  void repair_access() {
    if (!granter_) return;
    tree::ProgressCounter counter([this](std::uint64_t) {
      if (has_ended()) throw SandboxEnded();
      process_changes();
      store();
    });
    try {
      if (std::exchange(repair_all_, false)) {
        const auto began = KeeperClock::now();
        granter_->grant_all(counter);
        postpone_next_walk(began);
      }
      if (KeeperClock::now() < next_repair_) return;
      const Backlog due = std::exchange(repair_next_, std::exchange(repair_later_, {}));
      next_repair_ = KeeperClock::now() + kRepairDelay;
      for_each_outermost(due, [&](const std::string& path, bool recursive) {
        for (const WarningKind kind : {WarningKind::kNotChanged, WarningKind::kForeignFile}) {
          state_.warnings.remove(kind, path);
        }
        granter_->grant(path, recursive, counter);
      });
      if (!granter_->finish()) scan_all_ = true;
    } catch (const Error& error) {
      // A full disk must not stop the guard.
      static_cast<void>(std::fprintf(stderr, "%s\n", describe(error).c_str()));
      state_.warnings.add(WarningKind::kNotChanged, trees_.all().front().path);
    }
  }

  /// False if the state could not be stored.
  bool store() {
    if (state_ == last_stored_) return true;
    if (!ask_root(kStoreRequest, format_keeper_state(state_))) return false;
    last_stored_ = state_;
    return true;
  }

  /// With nothing to do, this sleeps until the kernel has an event.
  void wait() {
    if (!changed_.empty() || repair_all_) return;
    auto due = KeeperClock::time_point::max();
    if (scan_all_) due = next_walk_;
    if (!repair_later_.empty() || !repair_next_.empty()) due = std::min(due, next_repair_);
    int timeout = -1;
    if (due == KeeperClock::time_point::max()) {
      ::malloc_trim(0);
    } else {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(due - KeeperClock::now());
      timeout = static_cast<int>(std::max<long>(left.count(), 0));
    }
    const auto [event_reader, inotify] = watcher_.descriptors();
    std::array<pollfd, 3> sources{
        {{event_reader, POLLIN, 0}, {inotify, POLLIN, 0}, {start_.init, POLLIN, 0}}};
    check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), timeout)), "wait for events");
    if (read_events()) std::this_thread::sleep_for(kGatherTime);
  }

  const tree::Trees& trees_;
  KeeperStart start_;
  const KeeperConfig& config_ = start_.job.config;
  tree::LedgerWriter ledger_{Fd(start_.ledger)};
  KeeperState state_;
  KeeperState last_stored_ = state_;
  scan::Authorship authorship_;
  Watcher watcher_;
  scan::TreeScanner scanner_;
  std::optional<Granter> granter_;
  std::map<std::string, Cover> mounted_;

  Backlog changed_;
  /// The paths whose access awaits repair. Each round repairs `repair_next_` and then moves
  /// `repair_later_` into it, so that every path waits for at least one whole delay.
  Backlog repair_later_;
  Backlog repair_next_;
  bool scan_all_ = true;
  bool repair_all_ = false;
  KeeperClock::time_point next_walk_;
  KeeperClock::time_point next_repair_;
};

}  // namespace

void keep_sandbox(const tree::Trees& trees, KeeperStart start) {
  Keeper(trees, std::move(start)).run();
}

}  // namespace agentuser::owner::keeper
